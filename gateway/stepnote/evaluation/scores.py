"""A metric's result, kept in parts so that it can be taken again over any sample of them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from stepnote.evaluation.rows import Row

Counts = NDArray[np.float64]


def ratio(counts: Counts) -> float:
    return float(counts[0] / counts[1]) if counts[1] else math.nan


@dataclass(frozen=True, eq=False)
class Score:
    """`combine` turns the sum of any parts into a value, or into NaN where there is none.

    BLEU is no mean of its rows' values: a sample's parts are summed first, and then combined.
    """

    unit: Literal["row", "video"]  # what one part is
    videos: tuple[str, ...]  # of each part
    parts: Counts
    combine: Callable[[Counts], float] = ratio

    @property
    def value(self) -> float:
        return self.combine(self.parts.sum(axis=0))


def referenced(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.references]


def from_rows(
    rows: Sequence[Row],
    counts: Iterable[Sequence[float]],
    combine: Callable[[Counts], float] = ratio,
) -> Score:
    """`counts` has an entry for each of `referenced(rows)`; the other rows add nothing."""
    given = np.array(list(counts), float)
    parts = np.zeros((len(rows), given.shape[1]))
    parts[[bool(row.references) for row in rows]] = given
    return Score("row", tuple(row.video for row in rows), parts, combine)


def mean_of_rows(rows: Sequence[Row], values: Iterable[float]) -> Score:
    return from_rows(rows, ((value, 1) for value in values))


def mean_of_videos(values: Mapping[str, Sequence[float]]) -> Score:
    """The mean of all the values, of which a video may have any number."""
    parts = np.array([(math.fsum(own), len(own)) for own in values.values()], float)
    return Score("video", tuple(values), parts)
