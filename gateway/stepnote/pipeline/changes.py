"""Finds where the picture, or the talk, turns to something else."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stepnote.pipeline.dynastride import evenly, frames_at
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import Floats

_BATCH = 8
_SHORTEST_SCENE = 3.0
# What a cut must gain, in squared distance between unit vectors times seconds. It grows with
# the video, since a longer how-to has longer steps and not only more of them.
_PENALTY = 0.45
_PENALTY_UP_TO = 600.0


async def picture_vectors(job: Job, times: Sequence[float]) -> Floats:
    batches = []
    for first in range(0, len(times), _BATCH):
        job.on_progress("Finding the steps", first, len(times))
        frames = await frames_at(job.footage, times[first : first + _BATCH])
        batches.append(await job.models.embedder.images(frames))
    return np.concatenate(batches)


async def scenes(job: Job, start: float, end: float) -> list[tuple[float, float]]:
    """Cut a stretch of the video by its picture alone."""
    length = end - start
    if length < 2 * _SHORTEST_SCENE:
        return [(start, end)]
    count = round(length / min(max(length / 90, 1.0), 4.0))
    interval = length / count
    vectors = await picture_vectors(job, evenly(start, end, count))
    penalty = _PENALTY * (min(max(length, 50), _PENALTY_UP_TO) / 50) ** 0.5 / interval
    cuts = change_points(vectors, max(1, round(_SHORTEST_SCENE / interval)), penalty=penalty)
    return list(pairwise([start, *(start + cut * interval for cut in cuts), end]))


def change_points(
    vectors: Floats, shortest: int, *, penalty: float | None = None, count: int | None = None
) -> list[int]:
    """The rows at which a new run of similar rows begins: by a penalty, or so many of them."""
    import ruptures

    if count is not None:
        count = min(count, len(vectors) // shortest - 1)
    if len(vectors) < 2 * shortest or count == 0:
        return []
    search = ruptures.KernelCPD(kernel="linear", min_size=shortest).fit(vectors.astype(np.float64))
    return [int(row) for row in search.predict(n_bkps=count, pen=penalty)[:-1]]
