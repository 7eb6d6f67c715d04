"""Finds the tables that are drawn with ruled lines."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stepnote.knowledge.readers.pdf_page import Glyph, Page, Rule

_TOUCH = 3  # points
_MAX_RULES = 400  # More than this is a drawing or graph paper.


@dataclass
class Grid:
    """The characters in each cell; a merged cell is the same list in each of its places."""

    xs: list[float]
    ys: list[float]
    cells: list[list[list[Glyph]]]

    def take(self, glyph: Glyph) -> bool:
        column = bisect(self.xs, (glyph.left + glyph.right) / 2)
        row = bisect(self.ys, glyph.y - glyph.size / 4)
        is_inside = 0 < column < len(self.xs) and 0 < row < len(self.ys)
        if is_inside:
            self.cells[row - 1][column - 1].append(glyph)
        return is_inside


def grids(page: Page) -> Iterator[Grid]:
    level, upright = _joined(page.level), _joined(page.upright)
    level = [rule for rule in level if any(_cross(rule, other) for other in upright[:_MAX_RULES])]
    if len(level) + len(upright) > _MAX_RULES:
        return
    while level:
        across, down, count = [level[0]], [], 0
        while count != len(across):
            count = len(across)
            down = [rule for rule in upright if any(_cross(rule, it) for it in across)]
            across = [rule for rule in level if any(_cross(rule, it) for it in down)]
        level = [rule for rule in level if rule not in across]
        # A table need not have an outer border.
        xs = _places(down, across)
        ys = _places(across, down)
        if len(xs) > 2 or len(ys) > 2:
            yield Grid(xs, ys, _cells(xs, ys, across, down))


def _joined(rules: Sequence[Rule]) -> list[Rule]:
    joined: list[Rule] = []
    at = None
    aligned = []
    for rule in sorted(rules, key=lambda rule: rule.at):
        at = rule.at if at is None or rule.at - at > 1.5 else at
        aligned.append(Rule(at, rule.start, rule.end))
    for rule in sorted(aligned, key=lambda rule: (rule.at, rule.start)):
        if joined and joined[-1].at == rule.at and rule.start <= joined[-1].end + _TOUCH:
            joined[-1] = Rule(rule.at, joined[-1].start, max(rule.end, joined[-1].end))
        else:
            joined.append(rule)
    return [rule for rule in joined if rule.end - rule.start > 2 * _TOUCH]


def _cross(one: Rule, other: Rule) -> bool:
    return (
        one.start - _TOUCH <= other.at <= one.end + _TOUCH
        and other.start - _TOUCH <= one.at <= other.end + _TOUCH
    )


def _places(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    ends = (min(rule.start for rule in crossing), max(rule.end for rule in crossing))
    places: list[float] = []
    for at in sorted([*ends, *(rule.at for rule in rules)]):
        if not places or at - places[-1] > 2 * _TOUCH:
            places.append(at)
    return places


def _cells(
    xs: Sequence[float], ys: Sequence[float], across: Sequence[Rule], down: Sequence[Rule]
) -> list[list[list[Glyph]]]:
    def is_ruled(rules: Sequence[Rule], at: float, along: float) -> bool:
        return any(abs(it.at - at) <= 2 * _TOUCH and it.start <= along <= it.end for it in rules)

    rows: list[list[list[Glyph]]] = []
    for top, bottom in pairwise(ys):
        row: list[list[Glyph]] = []
        for left, right in pairwise(xs):
            if row and not is_ruled(down, left, (top + bottom) / 2):
                row.append(row[-1])
            elif rows and not is_ruled(across, top, (left + right) / 2):
                row.append(rows[-1][len(row)])
            else:
                row.append([])
        rows.append(row)
    return rows
