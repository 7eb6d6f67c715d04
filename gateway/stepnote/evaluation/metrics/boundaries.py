"""How well the steps were found: F1 of their times, at several degrees of overlap."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from stepnote.errors import InputError
from stepnote.evaluation.rows import Row, Span, by_video
from stepnote.evaluation.scores import Score, mean_of_videos

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
_ROUNDING = 1e-9  # An overlap of exactly 0.3 can come out as 0.29999999999999993.


def iou(one: Span, other: Span) -> float:
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared / (max(one[1], other[1]) - min(one[0], other[0])) if shared > 0 else 0.0


def match(found: Sequence[Span], true: Sequence[Span], threshold: float) -> list[tuple[int, int]]:
    """Pairs of indices, one to one: as many as reach the threshold, and of those the closest."""
    from scipy.optimize import linear_sum_assignment

    if not found or not true:
        return []
    overlaps = np.array([[iou(one, other) for other in true] for one in found])
    allowed = (overlaps > 0) & (overlaps >= threshold - _ROUNDING)
    # One more pair is worth more than all the overlaps together.
    chosen = linear_sum_assignment(allowed * (len(found) + overlaps), maximize=True)
    return [(int(i), int(j)) for i, j in zip(*chosen, strict=True) if allowed[i, j]]


def boundary_f1(
    found: Sequence[Span], true: Sequence[Span], thresholds: Sequence[float] = THRESHOLDS
) -> float:
    """One video's F1, averaged over the thresholds. Finding none where there is none scores 1."""
    steps = len(found) + len(true)
    return fmean(2 * len(match(found, true, least)) / steps if steps else 1 for least in thresholds)


def boundaries(rows: Sequence[Row]) -> list[Score]:
    """The mean over the thresholds, then each alone. Which row holds a span does not matter."""
    videos = {video: _spans(video, own) for video, own in by_video(rows).items()}
    return [
        mean_of_videos({video: [boundary_f1(*spans, chosen)] for video, spans in videos.items()})
        for chosen in (THRESHOLDS, *([least] for least in THRESHOLDS))
    ]


def _spans(video: str, rows: Sequence[Row]) -> tuple[list[Span], list[Span]]:
    # To leave an untimed step out would raise the score unnoticed.
    if any(
        (row.references and not row.reference_span) or (row.text and not row.prediction_span)
        for row in rows
    ):
        raise InputError(
            f'A step of the video {video!r} has no times; add "reference_span" and '
            '"prediction_span", each [start, end] in seconds.'
        )
    found = [row.prediction_span for row in rows if row.prediction_span]
    return found, [row.reference_span for row in rows if row.reference_span]
