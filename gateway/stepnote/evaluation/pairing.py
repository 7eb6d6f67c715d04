"""Puts each reference step beside what a system made of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from stepnote.document import Step
from stepnote.evaluation.data.cases import Never, Reference
from stepnote.evaluation.metrics.boundaries import THRESHOLDS, match
from stepnote.evaluation.results import Mode, Outcome
from stepnote.evaluation.rows import Row

Timed = Step | Reference | Never


@dataclass(frozen=True)
class Pair:
    """A reference that was not found has no step, and a spare step has no reference."""

    outcome: Outcome
    slot: int  # its own or the nearest reference's place in the data, alike for every system
    reference: Reference | None
    step: Step | None
    # The steps that a student would read for this reference, even if they are cut differently.
    covering: Sequence[Step] = ()

    @property
    def name(self) -> str:
        return self.outcome.video.case.name

    @property
    def timed(self) -> Timed:
        timed = self.step or self.reference
        assert timed
        return timed

    def row(self, *, is_commentary: bool) -> Row:
        reference, step = self.reference, self.step
        texts = reference.texts if reference else ()
        prediction = step.instruction if step else None
        if is_commentary and reference and step:
            notes = [note.text for note in (step.principle, step.safety) if note]
            prediction = _joined(step.procedure or step.instruction, *notes) or None
        if is_commentary and reference:
            texts = (_joined(texts[0], reference.principle, reference.safety),)
        has_notes = reference and self.outcome.video.case.has_notes
        return Row(
            self.name,
            texts,
            prediction,
            bool(reference.safety) if reference and has_notes else None,
            bool(step and step.safety),
            (reference.start, reference.end) if reference else None,
            (step.start, step.end) if step else None,
        )


def overlap(one: Timed, other: Timed) -> float:
    """Negative for a gap."""
    return min(one.end, other.end) - max(one.start, other.start)


def covers(one: Timed, other: Timed) -> bool:
    return 2 * overlap(one, other) >= min(one.end - one.start, other.end - other.start)


def paired(outcomes: Sequence[Outcome], mode: Mode) -> list[Pair]:
    pairs, first = [], 0
    for outcome in outcomes:
        pairs += _given(outcome, first) if mode == "given" else _found(outcome, first)
        first += len(outcome.video.case.scored)
    return pairs


def _given(outcome: Outcome, first: int) -> list[Pair]:
    return [
        Pair(outcome, first + place, reference, own[0] if own else None, own)
        for place, reference in enumerate(outcome.video.case.scored)
        for own in [outcome.steps[place : place + 1]]
    ]


def _found(outcome: Outcome, first: int) -> list[Pair]:
    references, steps = outcome.video.case.scored, outcome.steps
    spans = [(step.start, step.end) for step in steps]
    matches = match(spans, [(true.start, true.end) for true in references], THRESHOLDS[0])
    matched = {true: steps[found] for found, true in matches}
    pairs = [
        Pair(outcome, first + n, true, matched.get(n), [s for s in steps if covers(s, true)])
        for n, true in enumerate(references)
    ]
    for step in steps:
        if step not in matched.values():
            overlaps = [overlap(step, true) for true in references]
            pairs.append(Pair(outcome, first + overlaps.index(max(overlaps)), None, step))
    return sorted(pairs, key=lambda pair: pair.timed.start)


def _joined(*texts: str | None) -> str:
    return " ".join(filter(None, texts))
