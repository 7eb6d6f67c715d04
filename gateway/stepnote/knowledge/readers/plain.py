"""Reads plain text, a paragraph at a time."""

import re
from collections.abc import Iterator

from stepnote.knowledge.passage import Passage
from stepnote.knowledge.prose import paragraphs, plain_lines
from stepnote.knowledge.readers.source import Section, Source

_UNDERLINE = re.compile(r"(?m)^[ \t]*[-=_*]{3,}[ \t]*$")


def read(source: Source) -> Iterator[Passage]:
    return source.passages(_sections(source.text()))


def _sections(text: str) -> Iterator[Section]:
    together: list[str] = []
    for paragraph in paragraphs(plain_lines(_UNDERLINE.sub("", text))):
        together.append(paragraph)
        # A short line with no full stop is most likely a heading, and stays with what follows.
        if len(paragraph) > 80 or not paragraph[-1].isalnum():
            yield None, together
            together = []
    yield None, together
