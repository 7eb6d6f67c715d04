"""What the calls share."""

import re
import uuid
from dataclasses import replace
from typing import TypeVar
from urllib.parse import quote

from stepnote_client._effects import Call, Emit, Send, Stream
from stepnote_client._errors import ClientError, RefusedError
from stepnote_client._exchange import exchange, understanding
from stepnote_client._models import Batch, Job, Link, Video
from stepnote_client._retrying import ask, persist
from stepnote_client._server import Server
from stepnote_client._wire import Model

M = TypeVar("M", bound=Model)


def id_of(thing: str | Job | Batch | Video | Link) -> str:
    return thing if isinstance(thing, str) else thing.id


def segment(thing: str | Job | Batch | Video | Link) -> str:
    """An id as part of a path, from which it cannot lead to another route."""
    if not (text := id_of(thing)).strip(".") or "/" in text:
        raise ValueError(f"{text!r} is not an id.")
    return quote(text, safe="")


def once(idempotency_key: str | None) -> dict[str, str]:
    """The header under which every try of one call makes one thing."""
    key = str(uuid.uuid4()) if idempotency_key is None else idempotency_key
    if not re.fullmatch(r"[ -~]{1,255}", key):
        raise ValueError("An idempotency key is 1 to 255 printable ASCII characters.")
    return {"Idempotency-Key": f'"{key}"'}


def pages(server: Server, model: type[M], send: Send) -> Stream[M]:
    while True:
        page = yield from ask(server, send)
        with understanding(server):
            items, cursor = [model.from_dict(item) for item in page["items"]], page["next_cursor"]
        for item in items:
            yield Emit(item)
        if not cursor:
            return
        send = replace(send, query={**send.query, "cursor": cursor})


def remove(server: Server, path: str) -> Call[None]:
    def attempt() -> Call[bool]:
        yield from exchange(server, Send("DELETE", path))
        return True

    def outcome(error: ClientError) -> Call[bool | None]:
        yield from ()
        return has_code(error, "not_found") or None

    yield from persist(server, attempt, outcome)


def has_code(error: ClientError, code: str) -> bool:
    return isinstance(error, RefusedError) and error.code == code
