"""Follows a job or a batch to its end, through outages."""

import json
import math
import time
from collections.abc import Callable
from typing import TypeVar

from stepnote_client._calls.common import id_of, segment
from stepnote_client._calls.lines import Lines
from stepnote_client._effects import Call, Emit, Send, Sleep, Stream
from stepnote_client._errors import ClientError, JobFailedError, NoAnswerError, WaitTimeoutError
from stepnote_client._exchange import begin, exchange, load, understanding
from stepnote_client._models import Batch, Job, Step
from stepnote_client._retrying import pause_after, rest, will_pass
from stepnote_client._server import Server

W = TypeVar("W", Job, Batch)

LONGEST_OUTAGE = 600.0
_FIRST_POLL, _SLOWEST_POLL = 0.1, 3.0
_SHORTEST_TRY = 2.0  # so that `timeout=0` still looks once
_LONGEST_SILENCE = 45.0  # the server pings every 15 s
_EVENTS: dict[bytes, type[Job] | type[Step]] = {b"job": Job, b"step": Step}


class _Outage:
    def __init__(self) -> None:
        self.end()

    def end(self) -> None:
        self._failures, self._since = 0, math.inf

    def pause(self, error: ClientError, longest: float) -> float:
        """Raises the error if it is not one to wait out."""
        self._failures += 1
        self._since = min(self._since, time.monotonic())
        if not will_pass(error) or time.monotonic() - self._since > longest:
            raise error
        return pause_after(error, self._failures)


def wait(
    server: Server,
    job: str | Job,
    *,
    timeout: float | None = None,
    on_progress: Callable[[Job], object] | None = None,
) -> Call[Job]:
    """The job once it has succeeded, or JobFailedError. `on_progress` is told of each change."""
    ended = yield from _poll(server, Job, "/jobs", id_of(job), timeout, on_progress)
    if ended.status != "succeeded":
        raise JobFailedError(ended)
    return ended


def wait_for_batch(
    server: Server,
    batch: str | Batch,
    *,
    timeout: float | None = None,
    on_progress: Callable[[Batch], object] | None = None,
) -> Call[Batch]:
    """The batch once every row has ended. A failed row raises nothing: see `counts`."""
    return (yield from _poll(server, Batch, "/batches", id_of(batch), timeout, on_progress))


def _poll(
    server: Server,
    model: type[W],
    route: str,
    name: str,
    timeout: float | None,
    on_progress: Callable[[W], object] | None,
) -> Call[W]:
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    latest: W | None = None
    outage, interval = _Outage(), _FIRST_POLL
    while True:
        seconds = min(server._timeout, max(deadline - time.monotonic(), _SHORTEST_TRY))
        send, failure = Send("GET", f"{route}/{segment(name)}", timeout=seconds), None
        try:
            now = load(server, model, (yield from exchange(server, send))[0])
        except ClientError as error:
            failure = error
            pause = outage.pause(error, LONGEST_OUTAGE if timeout is None else math.inf)
        else:
            outage.end()
            if on_progress and now != latest:
                on_progress(now)
            if now.done:
                return now
            latest, pause, interval = now, interval, min(interval * 1.3, _SLOWEST_POLL)
        if (left := deadline - time.monotonic()) <= 0:
            state = f"its status is {latest.status}." if latest and not failure else failure
            raise WaitTimeoutError(f"{name} did not end in time: {state}", latest) from failure
        yield from rest(failure, min(pause, left)) if failure else [Sleep(min(pause, left))]


def events(server: Server, job: str | Job) -> Stream[Job | Step]:
    """Each step as it is finished, and the job at each change, until it ends."""
    path, timeout = f"/jobs/{segment(job)}/events", max(server._timeout, _LONGEST_SILENCE)
    outage, resumed = _Outage(), dict[str, str]()
    shown: Job | None = None
    while True:
        try:
            response = yield from begin(server, Send("GET", path, {}, resumed, timeout=timeout))
            with understanding(server):
                if not response.headers["content-type"].startswith("text/event-stream"):
                    raise ValueError("It is no stream of events.")
            lines = Lines(server)
            while (event := (yield from _next_event(lines))) is not None:
                outage.end()
                if b"id" in event:
                    resumed = {"Last-Event-ID": event[b"id"].decode("latin-1").strip()}
                if not (model := _EVENTS.get(event.get(b"event", b"").strip())):
                    continue
                with understanding(server):
                    item = model.from_dict(json.loads(event[b"data"]))
                if item != shown:  # each connection starts with the job as it stands
                    yield Emit(item)
                if isinstance(item, Job) and (shown := item).done:
                    return
            raise NoAnswerError("The stream of events ended before the job did.")
        except ClientError as error:
            yield from rest(error, outage.pause(error, LONGEST_OUTAGE))


def _next_event(lines: Lines) -> Call[dict[bytes, bytes] | None]:
    event: dict[bytes, bytes] = {}
    while line := (yield from lines.next()):
        name, _, value = line.partition(b":")
        event[name] = event[name] + b"\n" + value if name == b"data" and name in event else value
    return None if line is None else event
