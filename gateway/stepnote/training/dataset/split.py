"""Which videos are held out. A video is known by its content, whatever it is called."""

import hashlib
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from stepnote.errors import InputError

_DIGITS = 32
_ONE_IN = 10  # the paper holds out 9% of its clips


def video_id(video: Path) -> str:
    try:
        with video.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    except OSError as error:
        raise InputError(
            f"{video} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None


def id_from_name(name: str) -> str:
    """For a video of which there are only clips."""
    return hashlib.sha256(name.encode()).hexdigest()[:_DIGITS]


@dataclass(frozen=True)
class Split:
    named: Set[str] = frozenset()  # the ids that the user holds out; with any, none is drawn

    def holds_out(self, video: str, earlier: bool | None = None) -> bool:
        """A video that has a side keeps it, unless it is named."""
        if video in self.named:
            return True
        if earlier is not None:
            return earlier
        return not self.named and int(video, 16) % _ONE_IN == 0
