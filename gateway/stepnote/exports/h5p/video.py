"""The video of a package: a link if there is one, else a file that browsers play."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from stepnote.errors import InputError
from stepnote.exports.format import Media
from stepnote.exports.links import web_address

_LINK_TYPES = {
    r"https?://([\w-]+\.)*(youtube\.com|youtu\.be)/": "video/YouTube",
    r"https?://([\w-]+\.)*vimeo\.com/": "video/Vimeo",
    r"[^?#]*\.webm($|[?#])": "video/webm",
}


@dataclass(frozen=True)
class Video:
    path: str
    """A URL, or the file's place inside the package's content."""
    mime: str
    file: Path | None = None


@contextmanager
def video_source(media: Media) -> Iterator[Video]:
    if address := web_address(media.link):
        types = (mime for form, mime in _LINK_TYPES.items() if re.match(form, address, re.I))
        yield Video(address, next(types, "video/mp4"))
        return
    if media.file is None:
        raise InputError(
            "An H5P package needs the video, and there is none; "
            "give the video's file or its http(s) address."
        )
    from stepnote.media.playable import is_playable, media_type, write_playable

    if is_playable(media.file):
        mime = media_type(media.file)
        yield Video(f"videos/video.{mime.removeprefix('video/')}", mime, media.file)
        return
    with TemporaryDirectory(prefix="stepnote-") as folder:
        copy = Path(folder, "video.mp4")
        write_playable(media.file, copy)
        yield Video("videos/video.mp4", "video/mp4", copy)
