"""Reads plain text, a paragraph at a time."""

import re
from collections.abc import Iterator

from stepnote.knowledge.passage import Passage
from stepnote.knowledge.readers.outline import text_paragraphs
from stepnote.knowledge.readers.source import Section, Source

_RULED_LINE = re.compile(r"(?m)^[ \t|+]*[-=_*]{3}[-=_* \t|+]*(?:\n|\Z)")


def read(source: Source) -> Iterator[Passage]:
    return source.passages(_sections(source.text()))


def _sections(text: str) -> Iterator[Section]:
    together: list[str] = []
    for paragraph in text_paragraphs(_RULED_LINE.sub(_in_place_of_rule, text)):
        together.append(paragraph)
        # A short line with no full stop is most likely a heading, and stays with what follows.
        if len(paragraph) > 80 or not paragraph[-1].isalnum():
            yield None, together
            together = []
    yield None, together


def _in_place_of_rule(rule: re.Match[str]) -> str:
    # A rule in several pieces is under a table's header; a whole one ends a heading.
    return "" if re.search(r"[-=][ \t|+]+[-=]", rule[0]) else "\n"
