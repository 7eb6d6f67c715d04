"""Batches of jobs."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

from stepnote_client._bodies import Body, File, file_body, to_json
from stepnote_client._calls.common import once, segment
from stepnote_client._calls.lines import Lines
from stepnote_client._effects import Call, Emit, Send, Stream
from stepnote_client._errors import ClientError
from stepnote_client._exchange import begin, understanding
from stepnote_client._models import Batch, Job
from stepnote_client._retrying import ask_for, may_retry, pause_after, rest
from stepnote_client._server import Server

Rows = File | Iterable[Mapping[str, Any]]

# The server checks every row before it answers.
_CHECKING_SECONDS = 240


def submit_batch(
    server: Server,
    rows: Rows,
    *,
    webhook_url: str | None = None,
    idempotency_key: str | None = None,
) -> Call[Batch]:
    """One job for each row: of a CSV or JSONL file, or dicts. A bad row becomes a failed job."""
    query, timeout = {"webhook_url": webhook_url}, server._timeout + _CHECKING_SECONDS
    send = Send("POST", "/batches", query, once(idempotency_key), _body(rows), timeout)
    return (yield from ask_for(server, Batch, send))


def batch(server: Server, batch: str | Batch) -> Call[Batch]:
    """As it is now."""
    return (yield from _get(server, batch))


def cancel_batch(server: Server, batch: str | Batch) -> Call[Batch]:
    """Cancels its unfinished jobs."""
    return (yield from ask_for(server, Batch, Send("POST", f"/batches/{segment(batch)}/cancel")))


def retry_batch(server: Server, batch: str | Batch, rows: Rows | None = None) -> Call[Batch]:
    """Queues its failed and cancelled jobs again. `rows` correct them, by `custom_id`."""
    body, timeout = None if rows is None else _body(rows), server._timeout + _CHECKING_SECONDS
    before = yield from _get(server, batch)

    def outcome(error: ClientError) -> Call[Batch | None]:
        # One that still runs shows no sign, and a second retry only queues what has failed since.
        now = yield from _get(server, batch)
        return now if before.done and now.finished_at != before.finished_at else None

    send = Send("POST", f"/batches/{segment(batch)}/retry", body=body, timeout=timeout)
    return (yield from ask_for(server, Batch, send, outcome))


def batch_results(server: Server, batch: str | Batch) -> Stream[Job]:
    """Each row's job, once and in the file's order, with its `document` if it has one."""
    send = Send("GET", f"/batches/{segment(batch)}/results")
    given, failures = set[str](), 0
    while True:
        try:
            yield from begin(server, send)
            lines = Lines(server)
            while (line := (yield from lines.next())) is not None:
                with understanding(server):
                    job = Job.from_dict(json.loads(line))
                if job.id not in given:  # after a cut, the server starts from the top
                    given.add(job.id)
                    failures = 0
                    yield Emit(job)
            return
        except ClientError as error:
            if not may_retry(server, error, failures := failures + 1):
                raise
            yield from rest(error, pause_after(error, failures))


def _get(server: Server, batch: str | Batch) -> Call[Batch]:
    return (yield from ask_for(server, Batch, Send("GET", f"/batches/{segment(batch)}")))


def _body(rows: Rows) -> Body:
    if isinstance(rows, str | os.PathLike | bytes) or hasattr(rows, "read"):
        return file_body(cast(File, rows))
    return Body("application/x-ndjson", [b"".join(to_json(dict(row)) + b"\n" for row in rows)])
