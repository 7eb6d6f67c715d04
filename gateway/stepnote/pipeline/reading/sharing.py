"""Gives each clause to the step that it is about."""

from collections.abc import Sequence

from stepnote.pipeline.reading.clause import Clause
from stepnote.pipeline.records import Span
from stepnote.reader.tags import Role

# Words so many seconds from one of the user's steps, and nearer to no other, are about it.
_REACH = {Role.WARNING: 30.0, Role.NOT_MEANT: 5.0}


def among_given(clauses: Sequence[Clause], spans: Sequence[Span]) -> list[list[Clause]]:
    shares: list[list[Clause]] = [[] for _ in spans]
    ordering = None  # the step that has the last order, and so its details and limits
    for clause in clauses:
        step, distance = _nearest(clause, spans)
        if clause.role in (Role.DETAIL, Role.LIMIT) and ordering is not None:
            shares[ordering].append(clause)
            continue
        is_near = distance <= _REACH.get(clause.role, 1.0)
        if is_near:
            shares[step].append(clause)
        if clause.role is Role.STEP:
            ordering = step if is_near else None
    return shares


def among_found(
    clauses: Sequence[Clause], groups: Sequence[Sequence[Clause]], spans: Sequence[Span]
) -> list[list[Clause]]:
    """All of them, so that whatever was said can be flagged where it was said."""
    owners = {id(clause): step for step, group in enumerate(groups) for clause in group}
    acting = [n for n, group in enumerate(groups) if any(c.role is Role.STEP for c in group)]
    shares: list[list[Clause]] = [[] for _ in spans]
    ordering = None
    for clause in clauses:
        if id(clause) in owners:
            step = owners[id(clause)]
        elif clause.role in (Role.DETAIL, Role.LIMIT) and ordering is not None:
            step = ordering
        elif acting and clause.role in (Role.DETAIL, Role.LIMIT, Role.WARNING):
            step = acting[_nearest(clause, [spans[n] for n in acting])[0]]
        else:
            step = _nearest(clause, spans)[0]
        shares[step].append(clause)
        if clause.role is Role.STEP:
            ordering = step
    return shares


def _nearest(clause: Clause, spans: Sequence[Span]) -> tuple[int, float]:
    # A negative overlap is the distance between the two.
    overlaps = [min(span.end, clause.end) - max(span.start, clause.start) for span in spans]
    best = max(range(len(spans)), key=lambda n: (overlaps[n], spans[n].start <= clause.start))
    return best, -overlaps[best]
