"""Finds where the picture, or the talk, turns to something else."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stepnote.pipeline.pictures.frames import evenly, frames_at
from stepnote.pipeline.ports import Embedder, Floats, Footage, OnProgress

_BATCH = 8
_SHORTEST_SCENE = 3.0
# What a cut must gain, in squared distance between unit vectors times seconds. It grows with
# the video, since a longer how-to has longer steps and not only more of them.
_PENALTY = 0.45
_PENALTY_UP_TO = 600.0


@dataclass(frozen=True)
class Pictures:
    footage: Footage
    embedder: Embedder
    on_progress: OnProgress

    async def vectors(self, times: Sequence[float]) -> Floats:
        batches = []
        for first in range(0, len(times), _BATCH):
            self.on_progress("Finding the steps", first, len(times))
            frames = await frames_at(self.footage, times[first : first + _BATCH])
            batches.append(await self.embedder.images(frames))
        return np.concatenate(batches)

    async def scenes(self, start: float, end: float) -> list[tuple[float, float]]:
        """Cut a stretch of the video by its picture alone."""
        length = end - start
        if length < 2 * _SHORTEST_SCENE:
            return [(start, end)]
        count = round(length / min(max(length / 90, 1.0), 4.0))
        interval = length / count
        vectors = await self.vectors(evenly(start, end, count))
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
