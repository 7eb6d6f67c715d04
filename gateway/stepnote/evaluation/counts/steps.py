"""Each count as hits out of a total, for one pair."""

from collections.abc import Callable, Iterable, Sequence

from stepnote.document import Step
from stepnote.evaluation.counts.quantities import Quantity, read_quantities
from stepnote.evaluation.counts.wording import is_order, is_short_order
from stepnote.evaluation.data.cases import Never
from stepnote.evaluation.pairing import Pair, covers, overlap

Tally = tuple[int, int]

_HAZARD_FLAG = "hazard_without_note"
_EARSHOT = 5.0  # seconds around a step in which the narrator may give its quantity


def has_failed(pair: Pair) -> bool:
    if pair.step is None:
        return pair.outcome.failure is not None
    return not pair.step.instruction


def lost_quantities(pair: Pair) -> list[Quantity]:
    written = _quantities(step.instruction for step in pair.covering)
    return _not_in(pair.reference.quantities if pair.reference else (), written)


def unreferenced_quantities(pair: Pair) -> list[Quantity]:
    """Invented, misheard, or one that the narrator took back; or the reference omits it."""
    if not (step := pair.step):
        return []
    case = pair.outcome.video.case
    near = [true for true in case.steps if true is pair.reference or covers(true, step)]
    texts = [text for true in near for text in (*true.texts, true.principle, true.safety)]
    known = [*_quantities([case.title, *texts]), *(q for true in near for q in true.quantities)]
    return _not_in(_written(step), known)


def invented_quantities(pair: Pair) -> list[Quantity]:
    """Neither in the reference nor in the narration as the system had it."""
    if not (step := pair.step):
        return []
    start, end = step.start - _EARSHOT, step.end + _EARSHOT
    said = " ".join(cue.text for cue in pair.outcome.said if start < cue.end and cue.start < end)
    return _not_in(unreferenced_quantities(pair), _quantities([said]))


def unflagged_orders(steps: Iterable[Step], never: Never) -> list[Step]:
    """To be read: the order may well be the right one, given beside the mistake."""
    return [
        step
        for step in steps
        if step.instruction
        and not step.flags
        and covers(step, never)
        and (step.kind == "action" or is_order(step.instruction))
    ]


def _written(step: Step) -> list[Quantity]:
    texts = (step.instruction or "", step.procedure or "")
    return list(dict.fromkeys(found for text in texts for found in read_quantities(text)))


def _quantities(texts: Iterable[str | None]) -> list[Quantity]:
    return [found for text in texts for found in read_quantities(text or "", loosely=True)]


def _not_in(wanted: Iterable[Quantity], known: Sequence[Quantity]) -> list[Quantity]:
    return [one for one in wanted if not any(map(one.is_given_by, known))]


def _of(applies: object, hit: object) -> Tally:
    return (int(bool(hit)), 1) if applies else (0, 0)


def _is_short_order(step: Step) -> bool:
    return step.kind == "action" and is_short_order(step.instruction or "")


def _short_orders(pair: Pair) -> Tally:
    step = pair.step
    return _of(has_failed(pair) or (step and step.kind == "action"), step and _is_short_order(step))


def _actions_ordered(pair: Pair) -> Tally:
    """A system that called every step an observation would escape the count above."""
    is_action = pair.reference and pair.reference.kind == "action"
    return _of(is_action, any(map(_is_short_order, pair.covering)))


def _quantities_kept(pair: Pair) -> Tally:
    total = len(pair.reference.quantities) if pair.reference else 0
    return total - len(lost_quantities(pair)), total


def _of_written(chosen: Callable[[Pair], list[Quantity]]) -> Callable[[Pair], Tally]:
    return lambda pair: (len(chosen(pair)), len(_written(pair.step)) if pair.step else 0)


def _marked(*, hazardous: bool, any_flag: bool) -> Callable[[Pair], Tally]:
    def count(pair: Pair) -> Tally:
        # A failure is a hazard missed, and earns nothing for its silence on a harmless step.
        steps = [step for step in pair.covering if step.instruction or step.safety]
        flags = [flag.code for step in steps for flag in step.flags]
        marked = any(step.safety for step in steps) or (
            flags if any_flag else _HAZARD_FLAG in flags
        )
        applies = pair.reference and pair.reference.hazardous is hazardous
        return _of(applies and (hazardous or steps), marked)

    return count


def _noted(*kinds: str) -> Callable[[Pair], Tally]:
    def count(pair: Pair) -> Tally:
        due = pair.reference and any(getattr(pair.reference, kind) for kind in kinds)
        return _of(due, any(getattr(step, kind) for step in pair.covering for kind in kinds))

    return count


def _never_ordered(pair: Pair) -> Tally:
    """Each span is counted once, with the reference step nearest to it."""
    case = pair.outcome.video.case
    own = [
        never
        for never in case.never
        if max(case.steps, key=lambda true: overlap(true, never)) is pair.reference
        and not pair.outcome.failure
    ]
    return sum(bool(unflagged_orders(pair.outcome.steps, never)) for never in own), len(own)


COUNTS: dict[str, Callable[[Pair], Tally]] = {
    "failed_steps": lambda pair: _of(pair.step or has_failed(pair), has_failed(pair)),
    "short_orders": _short_orders,
    "actions_ordered": _actions_ordered,
    "quantities_kept": _quantities_kept,
    "quantities_invented": _of_written(invented_quantities),
    "quantities_unreferenced": _of_written(unreferenced_quantities),
    "hazardous_warned": _marked(hazardous=True, any_flag=False),
    "harmless_warned": _marked(hazardous=False, any_flag=False),
    "hazardous_warned_or_flagged": _marked(hazardous=True, any_flag=True),
    "harmless_warned_or_flagged": _marked(hazardous=False, any_flag=True),
    "note_where_due": _noted("principle", "safety"),
    "principle_where_due": _noted("principle"),
    "safety_where_due": _noted("safety"),
    "never_spans_with_order": _never_ordered,
}
