"""The formats that a document can be written in."""

from collections.abc import Callable
from typing import BinaryIO

from stepnote.document import Document
from stepnote.errors import InputError
from stepnote.exports import chapters_vtt, json_document, markdown
from stepnote.exports.format import Format, Media

__all__ = ["FORMATS", "Format", "Media", "get_format"]


def _text(suffix: str, media_type: str, render: Callable[[Document, Media], str]) -> Format:
    def write(document: Document, media: Media, out: BinaryIO) -> None:
        out.write(render(document, media).encode(errors="replace"))

    # JSON is always UTF-8, and its media type has no charset.
    charset = "" if media_type == "application/json" else "; charset=utf-8"
    return Format(suffix, media_type + charset, write)


FORMATS: dict[str, Format] = {
    "json": _text(".steps.json", "application/json", json_document.render),
    "markdown": _text(".steps.md", "text/markdown", markdown.render),
    "chapters-vtt": _text(".chapters.vtt", "text/vtt", chapters_vtt.render),
}


def get_format(name: str) -> Format:
    try:
        return FORMATS[name.strip().lower()]
    except KeyError:
        raise InputError(f"There is no format {name!r}; use one of {', '.join(FORMATS)}.") from None
