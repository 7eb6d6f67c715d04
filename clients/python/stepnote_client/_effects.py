"""How one piece of code serves both clients.

A call is a generator. It yields what it needs done, and the client does that, blocking or awaiting,
and sends the result back or throws the error in.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from stepnote_client._bodies import Body

T = TypeVar("T")


@dataclass(frozen=True)
class Send:
    """Gives the response, unread. It is closed by the call's next `Send` or `Sleep`, or its end."""

    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Body | None = None
    timeout: float | None = None


@dataclass(frozen=True)
class Read:
    """Gives the response's next bytes, or None at its end."""


@dataclass(frozen=True)
class Sleep:
    seconds: float


@dataclass(frozen=True)
class Work:
    """Uses the disk, so the async client gives it to a thread."""

    function: Callable[[], object]


@dataclass(frozen=True)
class Emit(Generic[T]):
    """Hands an item to the caller's loop."""

    item: T


Effect = Send | Read | Sleep | Work
Call = Generator[Effect, Any, T]
Stream = Generator[Effect | Emit[T], Any, None]


def as_stream(call: Call[T]) -> Stream[T]:
    """Of one item, the call's result."""
    yield Emit((yield from call))
