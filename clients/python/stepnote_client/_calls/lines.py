"""Reads a response line by line."""

from collections import deque

from stepnote_client._effects import Call
from stepnote_client._errors import NoAnswerError
from stepnote_client._exchange import read
from stepnote_client._server import Server


class Lines:
    """Split as bytes, since text would also be split at U+2028, which JSON may hold."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._whole: deque[bytes] = deque()
        self._rest = b""

    def next(self) -> Call[bytes | None]:
        while not self._whole:
            if (chunk := (yield from read(self._server))) is None:
                if self._rest:
                    raise NoAnswerError("The answer ended in the middle of a line.")
                return None
            *whole, self._rest = (self._rest + chunk).split(b"\n")
            self._whole += whole
        return self._whole.popleft().removesuffix(b"\r")
