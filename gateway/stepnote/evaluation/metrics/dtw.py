"""Dynamic time warping between a video's predicted steps and its reference steps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepnote.evaluation.models import Models
from stepnote.evaluation.rows import Row, by_video
from stepnote.evaluation.scores import Score, mean_of_videos, referenced

# A unit vector, or zeros, for each step.
Steps = NDArray[np.float64]


def dtw(rows: Sequence[Row], models: Models) -> list[Score]:
    """DynaStride's code, then its description. A step's first reference stands for it."""
    import fastdtw  # noqa: F401  (if it is missing, say so before the texts are embedded)

    vectors = models.vectors("sbert", [t for row in rows for t in (row.text, *row.references[:1])])
    distances: dict[str, list[float]] = {}
    similarities: dict[str, list[float]] = {}
    for video, own in by_video(rows).items():
        found = np.array([vectors[row.text] for row in own])
        true = np.array([vectors[row.references[0]] for row in referenced(own)])
        distances[video] = [distance(found, true)] if len(true) else []
        similarities[video] = [similarity(found, true)] if len(true) else []
    return [mean_of_videos(distances), mean_of_videos(similarities)]


def distance(found: Steps, true: Steps) -> float:
    """The sum of the cosine distances along FastDTW's path, which may not be the best one."""
    from fastdtw import fastdtw

    return _align(fastdtw, found, true)[0]


def similarity(found: Steps, true: Steps) -> float:
    """The mean cosine along the best path."""
    from fastdtw import dtw as exact

    total, length = _align(exact, found, true)
    return 1 - total / length


def _align(search: Callable[..., Any], found: Steps, true: Steps) -> tuple[float, int]:
    total, path = search(found, true, dist=lambda one, other: 1 - float(one @ other))
    return float(total), len(path)
