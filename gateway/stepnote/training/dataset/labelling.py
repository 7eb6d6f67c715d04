"""Has the labelling model write a video's document from its narration."""

import re
from collections.abc import Sequence
from importlib.metadata import version

from pydantic import BaseModel, Field

from stepnote.document import Cue, Document, Note, Notice, Run, Source, Step, Transcript
from stepnote.pipeline.text.words import numbers, quantities
from stepnote.training.dataset import prompts
from stepnote.training.dataset.correcting import correct
from stepnote.training.dataset.grouping import Group, group
from stepnote.training.dataset.labeller import Labeller, Line
from stepnote.training.dataset.records import Discipline
from stepnote.training.dataset.steps import narration_of

_STEPS_AT_ONCE = 25
_TAIL = 3.0  # seconds for which an action may outlast its words
_NO_NOTE = re.compile(r"(?i)\W*(?:none|null|n/?a|not (?:needed|applicable))?\W*")
_PRONOUN = re.compile(r"(?i)\b(?:this|that|each|which|other) one\b")


class _Notes(BaseModel):
    step: int
    principle: Line | None = Field(default=None, max_length=2000)
    safety: Line | None = Field(default=None, max_length=2000)


class _Answer(BaseModel):
    notes: list[_Notes]


async def label(
    labeller: Labeller, name: str, heard: Sequence[Cue], language: str, duration: float
) -> tuple[Document, Discipline]:
    corrected = await correct(labeller, name, heard, language)
    overview, fragments = corrected.overview, corrected.fragments
    heading = [f"Video: {overview.title}", f"Summary: {overview.summary}"]
    groups = [each for each in await group(labeller, heading, fragments) if each.kind != "chatter"]
    # A translation may spell its numbers in other ways than the original.
    said = heard if language == "en" else fragments
    message = f"A model ({labeller.model}) wrote these steps and notes, for training."
    document = Document(
        title=overview.title,
        subject=overview.subject or None,
        duration=duration,
        steps=[_step(f"s{n}", each, said, duration) for n, each in enumerate(groups, 1)],
        transcript=Transcript(language="en", cues=fragments),
        warnings=[Notice(code="model_labelled", message=message)],
        run=Run(
            version=version("stepnote"), profile="dataset", models={"labeller": labeller.model}
        ),
    )
    for first in range(0, len(document.steps), _STEPS_AT_ONCE):
        part = dict(enumerate(document.steps[first : first + _STEPS_AT_ONCE], first + 1))
        await _add_notes(labeller, heading, part, document)
    return document, overview.discipline


def _step(name: str, found: Group, fragments: Sequence[Cue], duration: float) -> Step:
    own = fragments[found.first - 1 : found.last]
    following = fragments[found.last].start if found.last < len(fragments) else duration
    step = Step(
        id=name,
        kind=found.kind,
        start=own[0].start,
        end=min(round(own[-1].end + _TAIL, 2), following),
        instruction=found.instruction,
        procedure=found.procedure,
    )
    spoken = numbers(" ".join(cue.text for cue in own))
    if new := [n for n in _stated_numbers(step) if n not in spoken]:
        message = f"The number {new[0]} was not heard in this step. Check it."
        step.flags.append(Notice(code="number_not_heard", message=message))
    return step


def _stated_numbers(step: Step) -> list[str]:
    """There is none in "this one leaks", and there is in "this one molar acid"."""
    text = f"{step.instruction} {step.procedure}"
    return [*numbers(_PRONOUN.sub("it", text)), *(number for number, _ in quantities(text))]


async def _add_notes(
    labeller: Labeller, heading: Sequence[str], part: dict[int, Step], document: Document
) -> None:
    def check(answer: _Answer) -> None:
        listed = [notes.step for notes in answer.notes]
        if wrong := [n for n in listed if n not in part or listed.count(n) > 1]:
            raise ValueError(f"step {wrong[0]} does not exist, or is listed twice")

    material = [*heading]
    for number, step in part.items():
        material += [f"{number}. {step.procedure}", f"Narrator: {narration_of(step, document)}"]
    answer = await labeller.ask(prompts.NOTES, material, _Answer, check)
    for notes in answer.notes:
        step = part[notes.step]
        step.principle, step.safety = (_note(t, labeller) for t in (notes.principle, notes.safety))
        if step.principle or step.safety:
            message = "A model wrote this step's notes from memory, with no source. Check them."
            step.flags.append(Notice(code="model_note", message=message))


def _note(text: str | None, labeller: Labeller) -> Note | None:
    if text is None or _NO_NOTE.fullmatch(text):
        return None
    return Note(text=text, sources=[Source(kind="model", title=f"The model {labeller.model}")])
