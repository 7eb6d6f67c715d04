"""Corrects and translates a narration, and sums the video up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from stepnote.annotator.inputs import LONGEST_TITLE
from stepnote.document import Cue
from stepnote.pipeline.text.languages import language_of, name_of
from stepnote.training.dataset import prompts
from stepnote.training.dataset.labeller import Labeller, Line
from stepnote.training.dataset.records import Discipline
from stepnote.training.dataset.subjects import discipline_of

_AT_ONCE = 100  # fragments, so that no request grows with the video
_SHORTEST = 0.1  # seconds


class Overview(BaseModel):
    title: Line = Field(min_length=1, max_length=LONGEST_TITLE)
    subject: Line = Field(max_length=LONGEST_TITLE)
    discipline: Annotated[Discipline, BeforeValidator(lambda name: discipline_of(str(name)))]
    summary: Line = Field(max_length=2000)


class _Answer(Overview):
    changed: dict[int, Line] = {}


@dataclass(frozen=True)
class Corrected:
    overview: Overview
    fragments: list[Cue]


def fragments_of(cues: Sequence[Cue], duration: float) -> list[Cue]:
    """Inside the video, in order and apart, so that any run of them has a span of its own."""
    fragments: list[Cue] = []
    for cue in sorted(cues, key=lambda cue: cue.start):
        if cue.start > duration - _SHORTEST:
            break
        start = round(cue.start, 2)
        end = round(min(max(cue.end, start + _SHORTEST), duration), 2)
        if fragments and start - fragments[-1].start < _SHORTEST:
            fragments[-1].text += f" {cue.text}"
            fragments[-1].end = max(fragments[-1].end, end)
            continue
        if fragments:
            fragments[-1].end = min(fragments[-1].end, start)
        fragments.append(Cue(start=start, end=end, text=cue.text))
    return fragments


async def correct(labeller: Labeller, name: str, heard: Sequence[Cue], language: str) -> Corrected:
    fragments: list[Cue] = []
    heading = [f"File name: {name}", f"Language: {name_of(language)}"]
    so_far: list[str] = []
    for first in range(0, len(heard), _AT_ONCE):
        part = dict(enumerate(heard[first : first + _AT_ONCE], first + 1))
        answer = await _correct_part(labeller, [*heading, *so_far], part, language)
        fragments += _applied(answer, part)
        so_far = [f"The video until now, which your title and summary must cover: {answer.summary}"]
    return Corrected(answer, fragments)


async def _correct_part(
    labeller: Labeller, heading: Sequence[str], part: dict[int, Cue], language: str
) -> _Answer:
    def check(answer: _Answer) -> None:
        if unknown := answer.changed.keys() - part.keys():
            raise ValueError(f"there is no fragment {min(unknown)}")
        if empty := [number for number, text in answer.changed.items() if not text]:
            raise ValueError(f"fragment {min(empty)} is empty")
        if language != "en":
            left = [cue for number, cue in part.items() if number not in answer.changed]
            if language in (language_of(left), language_of(_applied(answer, part))):
                raise ValueError("some fragments are not yet in English")

    material = [*heading, *(f"{number}. {cue.text}" for number, cue in part.items())]
    return await labeller.ask(prompts.CORRECT, material, _Answer, check)


def _applied(answer: _Answer, part: dict[int, Cue]) -> list[Cue]:
    return [
        Cue(start=cue.start, end=cue.end, text=answer.changed.get(number, cue.text))
        for number, cue in part.items()
    ]
