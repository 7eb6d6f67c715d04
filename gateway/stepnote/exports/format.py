"""What a format is, and what it may know about the video."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from stepnote.document import Document

if TYPE_CHECKING:
    from PIL.Image import Image

# Not the newest: a site may upgrade older content, but it refuses newer content.
H5P_VERSION = "1.27"


@dataclass(frozen=True)
class Media:
    """The video, as far as it is at hand. Each format takes what it can use."""

    link: str | None = None
    """The path or URL that times link to."""
    file: Path | None = None
    picture: "Callable[[float], Image] | None" = None
    """Gives the frame at a time. Where it raises `InputError`, that picture is left out."""
    h5p_version: str = H5P_VERSION
    """The version of H5P Interactive Video that a package asks its site for."""


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    write: Callable[[Document, Media, BinaryIO], None]
    """Raises `InputError`, before it has written anything, if the format cannot be made."""
    embeds_video: bool = False
    """Whether it needs `Media.file` when the link is no web address."""
    shows_pictures: bool = False
    """Whether it uses `Media.picture`."""

    @property
    def is_binary(self) -> bool:
        return self.media_type == "application/zip"
