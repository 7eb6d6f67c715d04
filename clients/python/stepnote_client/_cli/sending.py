"""Sends what `submit` names, and nothing twice."""

import hashlib
import json
import time
import uuid
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from stepnote_client import Batch, Client, Job, RefusedError
from stepnote_client._calls.submitting import is_url
from stepnote_client._cli.console import Console
from stepnote_client._cli.folders import MARK, LocalVideo, custom_id_of, mark_of, videos_at

T = TypeVar("T")
Source = LocalVideo | str | Path  # a file, a URL or a batch file

_OPTIONS = ("title", "subject", "language", "spoken_language", "speech", "notes", "kb", "adapter")
_OF_ONE_VIDEO = ("steps", "transcript", "custom_id")
_BATCH_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
_FULL_QUEUE_PAUSE = 30


def find_sources(console: Console, options: Namespace) -> list[Source]:
    sources: list[Source] = []
    for name in options.sources:
        with console.alone(name):
            if is_url(name):
                urlsplit(name)
                sources.append(name)
            elif (path := Path(name)).suffix.lower() in _BATCH_SUFFIXES and path.is_file():
                sources.append(path)
            elif not name:  # an unset variable must not send this whole folder
                raise ValueError("A source's name is empty.")
            else:
                sources += videos_at(path, console.fail_with)
    given = {name for name in (*_OPTIONS, *_OF_ONE_VIDEO) if getattr(options, name) is not None}
    if given and any(isinstance(source, Path) for source in sources):
        raise ValueError("A batch file holds its own options; give them there, as columns.")
    if len(sources) > 1 and given & set(_OF_ONE_VIDEO):
        raise ValueError(
            "--steps, --transcript and --custom-id belong to one video; send it alone."
        )
    return list(dict.fromkeys(sources))


def send_all(
    client: Client, console: Console, options: Namespace, sources: list[Source]
) -> Iterator[Job | Batch]:
    for number, source in enumerate(sources, 1):
        name = str(source) if isinstance(source, Path) else options.custom_id or _name(source)
        sent: Job | Batch | None = None
        with console.alone(name):
            if isinstance(source, Path):
                sent = _send_batch(client, console, options, source)
            else:
                count = f"{number} of {len(sources)}"
                sent = _send_video(client, console, options, source, name, count)
        if sent:
            yield sent


def _name(video: LocalVideo | str) -> str:
    """Never a URL's query, which may be its signature."""
    if isinstance(video, LocalVideo):
        return video.custom_id
    url = urlsplit(video)
    return custom_id_of(unquote(url.path.rstrip("/").rpartition("/")[2]) or url.hostname or "video")


def _send_video(
    client: Client,
    console: Console,
    options: Namespace,
    video: LocalVideo | str,
    name: str,
    count: str,
) -> Job:
    request = {option: getattr(options, option) for option in (*_OPTIONS, "webhook_url")}
    transcript = options.transcript or (None if isinstance(video, str) else video.transcript())
    for kind, place in ("transcript", transcript), ("steps", options.steps):
        if place:
            request |= {f"{kind}_url": place} if is_url(place) else {kind: Path(place).read_bytes()}
    request["custom_id"] = name
    source: dict[str, Any]
    if isinstance(video, str):
        source, mark = {"video_url": video}, {"request": _digest(request, video)}
    else:
        source, mark = {"video": video.path}, {"video": video.fingerprint()}
        mark["request"] = _digest(request, mark["video"])

    # The idempotency key alone would do, but only after the whole video had been sent again.
    for job in () if options.again else client.jobs(custom_id=name):
        if mark_of(job, "request") == mark["request"]:
            if job.status not in ("failed", "cancelled"):
                console.tell(f"{name} was sent before, as {job.id}.")
            elif options.retry:
                return _when_there_is_room(console, client.retry, job)
            else:
                console.fail(f"{name} was sent before, and {job.status}; add --retry to rerun it.")
            return job

    def show(sent: int, total: int) -> None:
        console.progress(f"Sending {name} ({count}): {sent / total:.0%} of {total / 1e6:,.1f} MB")

    request |= source | {"metadata": {MARK: mark}, "on_upload": show}
    key = _key(options, mark["request"])
    return _when_there_is_room(console, client.submit, idempotency_key=key, **request)


def _send_batch(client: Client, console: Console, options: Namespace, path: Path) -> Batch:
    rows, url = path.read_bytes(), options.webhook_url
    key = _key(options, _digest({"rows": rows, "webhook_url": url}))
    batch = _when_there_is_room(
        console, client.submit_batch, rows, webhook_url=url, idempotency_key=key
    )
    for warning in batch.warnings:
        console.tell(f"{path}: {warning.message}")
    if options.retry and (batch.counts.get("failed") or batch.counts.get("cancelled")):
        return _when_there_is_room(console, client.retry_batch, batch)
    return batch


def _when_there_is_room(console: Console, send: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    while True:
        try:
            return send(*args, **kwargs)
        except RefusedError as error:
            if error.status != 429:
                raise
            pause = error.retry_after or _FULL_QUEUE_PAUSE
            console.tell(f"{error} Trying again in {pause:.0f} s.")
            time.sleep(pause)


def _key(options: Namespace, digest: str) -> str:
    return f"{MARK}-{uuid.uuid4() if options.again else digest}"


def _digest(request: dict[str, Any], video: str = "") -> str:
    """Of what is given only, so that a later version's new flag does not change it."""
    given = {name: value for name, value in request.items() if value is not None}
    text = json.dumps([given, video], sort_keys=True, default=bytes.hex)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
