"""Meant: the reader does not find an order warned against, taken back or shown as a mistake."""

from collections.abc import Sequence

from stepnote.document import Notice
from stepnote.pipeline.reading.clause import NOT_MEANT, Clause
from stepnote.pipeline.text.words import content, negates
from stepnote.pipeline.verify.quoting import quoted
from stepnote.reader.tags import Role

_AROUND = 2  # clauses quoted on each side, since what casts the doubt is seldom in the order
_UNLIKELY = 0.1


def doubts(used: Sequence[Clause], talk: Sequence[Clause]) -> list[Notice]:
    """About the clauses that an instruction uses, which stand in `talk`."""
    flags = []
    for why in dict.fromkeys(clause.doubt for clause in used if clause.doubt):
        doubted = [clause for clause in used if clause.doubt == why]
        if places := [place for place, clause in enumerate(talk) if clause in doubted]:
            around = talk[max(places[0] - _AROUND, 0) : places[-1] + _AROUND + 1]
            quote = quoted([c for c in around if c.on_screen == doubted[0].on_screen])
        else:
            quote = f'The step list says: "{" ".join(clause.said for clause in doubted)}"'
        message = f"{quote} Check this step, since {why}."
        flags.append(Notice(code="narration_quoted", message=message))
    orders = 0
    for clause in used:
        orders += clause.role is Role.STEP
        if clause.role is Role.LIMIT and orders > 1 and not (clause.continues or flags):
            message = f"{quoted([clause])} Check which actions that is about, and their order."
            flags.append(Notice(code="narration_quoted", message=message))
        if clause.correction:
            outcome = "The corrected words are used" if clause.slip else "This may be a correction"
            message = f"{quoted([clause], clause.correction)} {outcome}; check the step."
            flags.append(Notice(code="self_correction", message=message))
    return flags


def as_ordered(order: str, cited: Sequence[Clause]) -> list[Clause]:
    """The clauses that a model cites for an order, doubted where the reader finds no order."""
    meant = {w for c in cited if c.role in (Role.STEP, Role.DETAIL) for w in content(c.said)}
    own = set(content(order)) - meant
    may_order = (c for c in cited if c.role not in (Role.WARNING, Role.NOT_MEANT))
    has_a_step = any(clause.matters >= _UNLIKELY for clause in may_order)

    def is_against(clause: Clause) -> bool:
        is_used = bool(own.intersection(content(clause.said))) or not has_a_step
        if clause.role is Role.NOT_MEANT:
            return is_used
        if clause.role is Role.WARNING:
            return is_used and not negates(order)
        return not has_a_step and not any(c.role is Role.WARNING for c in cited)

    return [clause.doubted(NOT_MEANT) if is_against(clause) else clause for clause in cited]
