"""An H5P Interactive Video package. It holds content only, since the site has the libraries."""

import json
import re
import shutil
import stat
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from stepnote.document import Document
from stepnote.errors import InputError
from stepnote.exports import captions
from stepnote.exports.format import H5P_VERSION, Media
from stepnote.exports.h5p.content import CAPTIONS_PATH, content
from stepnote.exports.h5p.video import video_source
from stepnote.exports.wording import one_line, shortened

_MAIN_LIBRARY = "H5P.InteractiveVideo"
_VERSION = re.compile(r"1\.([0-9]{1,3})(?:\.[0-9]{1,4})?")
_LANGUAGE = re.compile(r"[A-Za-z-]{1,10}$|[A-Za-z]{2,3}(?=[-_])")
_TITLE_BYTES = 255


def write(document: Document, media: Media, out: BinaryIO) -> None:
    manifest = _manifest(document, media.h5p_version)
    with video_source(media) as video, ZipFile(out, "w") as package:
        package.writestr(_entry("h5p.json"), _json(manifest))
        package.writestr(_entry("content/content.json"), _json(content(document, video)))
        if captions.has_speech(document):
            track = captions.render_vtt(document, media).encode(errors="replace")
            package.writestr(_entry(f"content/{CAPTIONS_PATH}"), track)
        if video.file:
            entry = _entry(f"content/{video.path}", ZIP_STORED)
            entry.file_size = video.file.stat().st_size  # so that a very large one gets ZIP64
            with video.file.open("rb") as source, package.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


def _manifest(document: Document, version: str) -> dict[str, object]:
    match = _VERSION.fullmatch(version.strip())
    if match is None:
        raise InputError(
            f"{shortened(one_line(version), 40)!r} is no version of H5P Interactive Video; "
            f"give the one that the site has, such as {H5P_VERSION}."
        )
    title = one_line(document.title) or "Steps"
    language = _LANGUAGE.match(one_line(document.language))
    return {
        "title": shortened(title if document.approval else f"[Draft] {title}", _TITLE_BYTES),
        "language": language[0] if language else "und",
        "mainLibrary": _MAIN_LIBRARY,
        "embedTypes": ["iframe"],
        "license": "U",  # undisclosed: only the teacher knows the video's
        "preloadedDependencies": [
            {"machineName": _MAIN_LIBRARY, "majorVersion": 1, "minorVersion": int(match[1])},
            {"machineName": "H5P.Text", "majorVersion": 1, "minorVersion": 1},
        ],
    }


def _json(fields: dict[str, object]) -> bytes:
    return json.dumps(fields, ensure_ascii=False, indent=2).encode(errors="replace")


def _entry(name: str, compression: int = ZIP_DEFLATED) -> ZipInfo:
    """An entry that is the same on any day and any system."""
    entry = ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
    entry.compress_type = compression
    entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o644) << 16
    return entry
