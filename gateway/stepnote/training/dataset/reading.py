"""Turns datasets into examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stepnote.document import Document, Step
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.query import NoteKind
from stepnote.training.dataset import steps
from stepnote.training.dataset.clips import clips_of
from stepnote.training.dataset.records import Discipline, Scores
from stepnote.training.dataset.store import Shelf, Store
from stepnote.training.examples import Commentary, Example, Scored

_CITED = 5  # the score of a passage that an approved note rests on


@dataclass(frozen=True)
class Item:
    """An example, and what only statistics and exports need."""

    example: Example
    name: str
    number: int
    discipline: Discipline
    seconds: float | None


def read_examples(folders: Sequence[Path]) -> list[Example]:
    """A video that is held out in any of the folders is held out in all."""
    return [item.example for item in read_items(folders)]


def read_items(folders: Sequence[Path]) -> list[Item]:
    shelves = [shelf for folder in folders for shelf in Store(folder).shelves.values()]
    held_out = {shelf.entry.video for shelf in shelves if shelf.entry.held_out}
    # Each video counts once: its approved document if it has one, else the first folder's.
    chosen: dict[str, tuple[Shelf, Document | None]] = {}
    for shelf in shelves:
        document, earlier = shelf.document(), chosen.get(shelf.entry.video)
        if earlier is None or _standing(document) > _standing(earlier[1]):
            chosen[shelf.entry.video] = shelf, document
    return [
        replace(item, example=replace(item.example, is_held_out=video in held_out))
        for video, (shelf, document) in chosen.items()
        for item in (_of_document(shelf, document) if document else _of_rows(shelf))
    ]


def _standing(document: Document | None) -> tuple[bool, str]:
    return document is not None, document.approval.at if document and document.approval else ""


def _of_document(shelf: Shelf, document: Document) -> Iterator[Item]:
    entry, is_approved = shelf.entry, document.approval is not None
    clips = clips_of(shelf, document.steps)
    history: list[str] = []
    for number, step in enumerate(document.steps, 1):
        instruction, commentary = steps.one_line(step.instruction), steps.commentary_of(step)
        if steps.is_usable(step):
            passages = _still_scored(entry.scores.get(step.id), commentary)
            example = Example(
                id=f"{entry.video[:12]}-{step.id}",
                video=entry.video,
                is_held_out=entry.held_out,
                labelled_by="person" if is_approved else "model",
                title=steps.one_line(document.title),
                history=tuple(history),
                commentary=commentary,
                instruction=instruction,
                narration=steps.narration_of(step, document),
                passages=_with_cited(passages, step) if is_approved else passages,
                clip=clips.get(step.id),
                rejected=steps.rejected_for(step, entry.original) if is_approved else None,
            )
            yield Item(example, entry.name, number, entry.discipline, step.end - step.start)
        if instruction:
            history.append(instruction)


def _still_scored(scores: Scores | None, commentary: Commentary) -> tuple[Scored, ...]:
    """A score given against a note that has since changed says nothing about the new one."""
    if scores is None:
        return ()
    same = {
        "principle": scores.principle == commentary.principle,
        "safety": scores.safety == commentary.safety,
    }
    return tuple(
        Scored(scored.passage, scored.score)
        for scored in scores.passages
        if (same[scored.passage.kind] if scored.passage.kind else all(same.values()))
    )


def _with_cited(scored: tuple[Scored, ...], step: Step) -> tuple[Scored, ...]:
    found = {each.passage.id: each for each in scored}
    kinds: tuple[NoteKind, ...] = ("principle", "safety")
    for kind, note in zip(kinds, (step.principle, step.safety), strict=True):
        # A note that a person rewrote keeps its old sources, which may be what was wrong.
        if note is None or any(source.kind == "person" for source in note.sources):
            continue
        for source in note.sources:
            if source.kind == "passage" and source.id and source.quote:
                fields = source.model_dump(include={"id", "url", "credit"})
                passage = Passage(**fields, title=source.title or "", text=source.quote, kind=kind)
                found.setdefault(source.id, Scored(passage, _CITED))
    return tuple(found.values())


def _of_rows(shelf: Shelf) -> Iterator[Item]:
    entry = shelf.entry
    # A step's own line is known only from the history of a later one.
    lines = max((step.history for step in entry.imported), key=len)
    for step in entry.imported:
        clip, place = shelf.imported_clip(step.number), len(step.history)
        example = Example(
            id=f"{entry.video[:12]}-{step.number}",
            video=entry.video,
            is_held_out=entry.held_out,
            labelled_by="model",
            title=step.title,
            history=tuple(step.history),
            commentary=Commentary(**step.commentary.model_dump()),
            instruction=lines[place] if place == step.number - 1 and place < len(lines) else "",
            passages=tuple(Scored(each.passage, each.score) for each in step.passages),
            clip=clip if clip.exists() else None,
            rejected=Commentary(**step.rejected.model_dump()) if step.rejected else None,
        )
        yield Item(example, entry.name, step.number, entry.discipline, step.seconds)
