"""Scores steps against people's labels, by the words that they share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stepnote.document import Cue, Step
from stepnote.narrations import Narration

# These lists and thresholds define the measures: with others, figures cannot be compared.
_SMALL_WORDS = """
a about actually all also am an and any are as at be been bit but by can could did do does down for
from get go going gonna got had has have he her here him his i if im in into is it its just kind let
lets like little ll m me more my next not now of off oh ok okay on one onto or our out over re
really right s she should so some sort t that thats the their them then there these they thing this
those to too um up us ve very wanna want was we well were what when where which will with would yeah
you your youre
"""
_IGNORED = frozenset(_SMALL_WORDS.split())
_ENDINGS = ("ies", "ied", "ing", "ed", "es", "s", "e", "y")  # the longest first
_OF_A_PHRASE, _OF_A_SENTENCE = 0.66, 0.5  # the share of its stems that a step must have
_ALWAYS_ENOUGH = 3  # stems
_ACTION_SECONDS, _WARNING_SECONDS = 15, 30
_OVERLAPS = (0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Measures:
    """To two places. None where there is nothing to measure."""

    videos: int
    found: float
    real: float
    f1: float
    step_f1: float | None
    count: float | None
    words: float | None
    flagged: float | None
    warnings: float | None


@dataclass(frozen=True)
class _Label:
    """An action or a warning that people marked."""

    cue: Cue
    stems: set[str]
    share: float
    seconds: float

    def is_in(self, step: Step, stems: set[str]) -> bool:
        cue, needed = self.cue, min(self.share * len(self.stems), _ALWAYS_ENOUGH)
        is_near = step.start - self.seconds <= cue.end and cue.start <= step.end + self.seconds
        return is_near and 0 < needed <= len(self.stems & stems)


def score(pairs: Iterable[tuple[Narration, Sequence[Step]]]) -> Measures:
    """Shares are of all the videos' labels or steps together; `step_f1` is a mean over videos."""
    videos = list(pairs)
    found: list[bool] = []
    real: list[bool] = []
    for narration, steps in videos:
        labels = _labelled_actions(narration)
        written = [(step, _stems(step.instruction or "")) for step in _actions(steps)]
        found += [any(label.is_in(*one) for one in written) for label in labels]
        real += [any(label.is_in(*one) for label in labels) for one in written]
    recall, precision = _mean(found) or 0.0, _mean(real) or 0.0
    every = [step for _, steps in videos for step in steps]
    timed = [(steps, narration.steps) for narration, steps in videos if narration.steps]
    ours, theirs = sum(len(own) for own, _ in timed), sum(len(other) for _, other in timed)
    return Measures(
        videos=len(videos),
        found=recall,
        real=precision,
        f1=round(_f1(recall, precision), 2),
        step_f1=_mean([_step_f1(_actions(steps), references) for steps, references in timed]),
        count=round(ours / theirs, 2) if timed else None,
        words=_mean([len((step.instruction or "").split()) for step in _actions(every)]),
        flagged=_mean([bool(step.flags) for step in every]),
        warnings=_mean([kept for video in videos for kept in _warnings_kept(*video)]),
    )


def copied(narration: Narration) -> list[Step]:
    """The baseline: each cue is a step. They are not validated, since a cue may take no time."""
    return [
        Step.model_construct(id=f"s{number}", start=cue.start, end=cue.end, instruction=cue.text)
        for number, cue in enumerate(narration.cues, 1)
    ]


def _actions(steps: Iterable[Step]) -> list[Step]:
    return [step for step in steps if step.kind == "action" and step.instruction]


def _labelled_actions(narration: Narration) -> list[_Label]:
    marked = [(cue, text, _OF_A_PHRASE) for cue in narration.cues for text in cue.actions]
    marked += [(c, c.text, _OF_A_SENTENCE) for c in narration.cues if "instruction" in c.label]
    labels = (_Label(cue, _stems(text), share, _ACTION_SECONDS) for cue, text, share in marked)
    return [label for label in labels if label.stems]


def _warnings_kept(narration: Narration, steps: Sequence[Step]) -> list[bool]:
    written = [
        (step, _stems(step.instruction or "") | _stems(step.safety.text if step.safety else ""))
        for step in steps
    ]
    warnings = (cue for cue in narration.cues if cue.label == "warning")
    labels = (_Label(cue, _stems(cue.text), _OF_A_SENTENCE, _WARNING_SECONDS) for cue in warnings)
    return [any(label.is_in(*one) for one in written) for label in labels]


def _step_f1(steps: Sequence[Step], references: Sequence[Cue]) -> float:
    if not steps:
        return 0.0
    overlaps = [[_overlap(step, reference) for reference in references] for step in steps]
    ours, theirs = list(map(max, overlaps)), list(map(max, zip(*overlaps, strict=True)))

    def reaching(bests: Sequence[float], least: float) -> float:
        return sum(best >= least for best in bests) / len(bests)

    each = [_f1(reaching(ours, least), reaching(theirs, least)) for least in _OVERLAPS]
    return sum(each) / len(each)


def _overlap(step: Step, reference: Cue) -> float:
    """Intersection over union."""
    both = min(step.end, reference.end) - max(step.start, reference.start)
    either = step.end - step.start + reference.end - reference.start - both
    return both / either if both > 0 else 0.0


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in re.findall("[a-z0-9]+", text.lower()) if word not in _IGNORED}


def _stem(word: str) -> str:
    """Two letters always stay. A doubled last one is made single, so "cutting" meets "cut"."""
    stem = word.removesuffix(next((end for end in _ENDINGS if word[2:].endswith(end)), ""))
    return stem[:-1] if stem.endswith(2 * stem[-1]) else stem


def _f1(one: float, other: float) -> float:
    return 2 * one * other / (one + other) if one + other else 0.0


def _mean(values: Sequence[float]) -> float | None:
    return round(sum(values) / len(values), 2) if values else None
