"""Results on stdout, all else on stderr, and the exit status that they add up to."""

import json
import logging
import re
import shutil
import sys
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

from stepnote_client import (
    ClientError,
    JobFailedError,
    NoAnswerError,
    RefusedError,
    WaitTimeoutError,
)

# Controls, line separators, overrides of direction, and a file name's undecoded bytes.
_UNFIT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BAD_REQUESTS = (400, 401, 403, 404, 413, 415, 422)
_BAD_INPUTS = ("invalid_request", "invalid_input", "video_too_long", "duplicate_custom_id")
_BAD_PATHS = (
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)
_LOGGED_EVERY, _DRAWN_EVERY = 10, 0.1


def as_text(text: str) -> str:
    """One line, which a terminal shows and does not obey."""
    return _UNFIT.sub(lambda found: ascii(found[0])[1:-1], text)


class Console(logging.Handler):
    def __init__(self, *, as_json: bool, debug: bool) -> None:
        super().__init__()
        self.status = 0
        self._as_json, self._debug = as_json, debug
        self._drawn, self._shown_at = 0, 0.0

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(record.getMessage())

    def result(self, data: Mapping[str, Any], *columns: str) -> None:
        line = json.dumps(data) if self._as_json else "\t".join(map(as_text, columns)).rstrip("\t")
        self._write(sys.stdout, f"{line}\n")

    def tell(self, message: str) -> None:
        self._write(sys.stderr, f"{as_text(message)}\n")

    def progress(self, message: str) -> None:
        """Redrawn in place on a terminal. A log gets a line now and then."""
        is_terminal = sys.stderr.isatty()
        if time.monotonic() - self._shown_at < (_DRAWN_EVERY if is_terminal else _LOGGED_EVERY):
            return
        self._shown_at = time.monotonic()
        if not is_terminal:
            self.tell(message)
            return
        line = as_text(message)
        while _width(line) >= max(shutil.get_terminal_size().columns, 2):
            line = line[1:]  # the figures are at its end
        self._write(sys.stderr, line)
        self._drawn = _width(line)

    def fail(self, message: str, status: int = 1) -> None:
        self.tell(message)
        self.status = max(self.status, status)

    def fail_with(self, error: Exception, about: str = "") -> None:
        if self._debug:
            for line in "".join(traceback.format_exception(error)).splitlines():
                self.tell(line)
        self.fail(f"{about}{': ' if about else ''}{_words(error)}", 2 if _is_input(error) else 1)

    @contextmanager
    def alone(self, about: str) -> Iterator[None]:
        """An error in here fails one item, unless every other would meet it too."""
        try:
            yield
        except (NoAnswerError, WaitTimeoutError, BrokenPipeError):
            raise
        except (ClientError, OSError, ValueError) as error:
            if isinstance(error, RefusedError) and error.status in (401, 403):
                raise
            self.fail_with(error, about)

    def clear(self) -> None:
        if self._drawn:
            sys.stderr.write(f"\r{' ' * self._drawn}\r")
            sys.stderr.flush()
            self._drawn = 0

    def _write(self, stream: TextIO, text: str) -> None:
        self.clear()
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()


def _width(line: str) -> int:
    """At most: a character beyond ASCII may take two cells."""
    return sum(1 if character.isascii() else 2 for character in line)


def _words(error: Exception) -> str:
    if isinstance(error, RefusedError) and error.status == 401:
        return f"{error}. Give the key in STEPNOTE_CLIENT_KEY or --key."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)


def _is_input(error: Exception) -> bool:
    if isinstance(error, RefusedError):
        return error.status in _BAD_REQUESTS
    if isinstance(error, JobFailedError):
        return error.code in _BAD_INPUTS
    return isinstance(error, (ValueError, *_BAD_PATHS))
