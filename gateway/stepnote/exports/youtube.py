"""Text for a YouTube description. YouTube ignores a list of chapters that breaks a rule."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product

from stepnote.document import Document, Step
from stepnote.errors import InputError
from stepnote.exports.audience import TEACHER_MARK, is_teacher_only, teacher_steps
from stepnote.exports.credits import credit_lines
from stepnote.exports.equipment import EQUIPMENT_HEADING, equipment_list
from stepnote.exports.format import Media
from stepnote.exports.safety import before_you_start
from stepnote.exports.times import clock
from stepnote.exports.wording import DRAFT_NOTICE, headline, one_line

_LEAST_CHAPTERS = 3
_LEAST_SECONDS = 10
_MOST_BYTES = 5000
_OPENING = "Introduction"
_NO_ROOM = "These steps have safety notes that do not fit here. Ask for them before you start."
_TEACHERS = f"Your teacher does the steps marked {TEACHER_MARK}. Do not do them yourself."

# A description may hold no angle brackets, and anything like 1:10 is taken for a time.
_LOOK_ALIKES = str.maketrans("<>", "＜＞")
_COLON_OF_A_TIME = re.compile(r"(?<=\d):(?=\d)")


@dataclass
class _Chapter:
    start: int
    steps: list[Step] = field(default_factory=list)


def render(document: Document, media: Media) -> str:
    chapters = _chapters(document)
    if len(chapters) < _LEAST_CHAPTERS:
        raise InputError(
            f"YouTube needs {_LEAST_CHAPTERS} chapters of at least {_LEAST_SECONDS} seconds each, "
            f"and these steps make only {len(chapters)}; split a long step, or use another format."
        )
    for text in _versions(document, chapters):
        if len(text.encode(errors="replace")) <= _MOST_BYTES:
            return text
    raise InputError(
        f"These {len(chapters)} chapters do not fit the {_MOST_BYTES:,} bytes of a YouTube "
        "description; merge or shorten some steps, or use another format."
    )


def _chapters(document: Document) -> list[_Chapter]:
    """A step that starts too soon after a chapter, or too near the end, joins that chapter."""
    chapters = [_Chapter(0)]
    latest_start = math.floor(document.duration) - _LEAST_SECONDS
    for step in document.steps:
        start = round(step.start)
        if chapters[-1].start + _LEAST_SECONDS <= start <= latest_start:
            chapters.append(_Chapter(start))
        chapters[-1].steps.append(step)
    return chapters


def _versions(document: Document, chapters: list[_Chapter]) -> Iterator[str]:
    """From the fullest to the shortest. No sentence is ever cut short."""
    draft = "" if document.approval else f"Draft. {DRAFT_NOTICE}"
    teachers = _TEACHERS if teacher_steps(document) else ""
    safety = _safety(document)
    for notes, title, equipment in product(
        (safety, safety and _NO_ROOM), (_every_step, _first_step), (_equipment(document), "")
    ):
        parts = [draft, teachers, _list(chapters, title), equipment, notes]
        yield "\n\n".join(filter(None, parts)) + "\n"


def _list(chapters: list[_Chapter], title: Callable[[list[Step]], str]) -> str:
    return "\n".join(
        f"{clock(chapter.start)} {_plain(title(chapter.steps)) if chapter.steps else _OPENING}"
        for chapter in chapters
    )


def _every_step(steps: list[Step]) -> str:
    return " / ".join(map(headline, steps))


def _first_step(steps: list[Step]) -> str:
    first, *others = steps
    teachers = sum(map(is_teacher_only, others))
    among = f", {teachers} {TEACHER_MARK}" if teachers else ""
    return headline(first) + (f" (and {len(others)} more{among})" if others else "")


def _equipment(document: Document) -> str:
    items = "; ".join(item.marked for item in equipment_list(document))
    return items and _plain(f"{EQUIPMENT_HEADING}: {items}")


def _safety(document: Document) -> str:
    precautions = before_you_start(document)
    if not precautions:
        return ""
    lines = ["Before you start", *(f"• {precaution.text}" for precaution in precautions)]
    if sources := credit_lines(s for precaution in precautions for s in precaution.sources):
        lines += ["", "Sources", *(f"• {source}" for source in sources)]
    return "\n".join(map(_plain, lines))


def _plain(text: str) -> str:
    words = one_line(text).translate(_LOOK_ALIKES).split(" ")
    return " ".join(word if "://" in word else _COLON_OF_A_TIME.sub("∶", word) for word in words)
