"""The formats that a document can be written in."""

from dataclasses import dataclass
from typing import Protocol

from stepnote.document import Document
from stepnote.errors import InputError
from stepnote.exports import chapters_vtt, json_document, markdown


class _Renderer(Protocol):
    def __call__(self, document: Document, video: str | None = None) -> str:
        """`video` is the path or URL that a format with links points to."""


@dataclass(frozen=True)
class Format:
    suffix: str
    render: _Renderer


FORMATS: dict[str, Format] = {
    "json": Format(".steps.json", json_document.render),
    "markdown": Format(".steps.md", markdown.render),
    "chapters-vtt": Format(".chapters.vtt", chapters_vtt.render),
}


def get_format(name: str) -> Format:
    try:
        return FORMATS[name.strip().lower()]
    except KeyError:
        raise InputError(f"There is no format {name!r}; use one of {', '.join(FORMATS)}.") from None
