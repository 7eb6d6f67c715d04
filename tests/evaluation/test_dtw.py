import numpy as np
import pytest
from pytest import approx

from stepnote.evaluation.metrics.dtw import distance, similarity

A, B, C = np.eye(3)
MISSING = np.zeros(3)


@pytest.mark.parametrize(
    ("found", "true", "summed", "mean"),
    [
        ([A, B, C], [A, B, C], 0, 1),
        ([A, A, B], [A, B, B], 0, 1),
        ([A], [A, B, C], 2, 1 / 3),
        ([A, MISSING, C], [A, B, C], 1, 2 / 3),
        ([A, 0.6 * B + 0.8 * C], [A, B], 0.4, 0.8),
    ],
)
def test_known_alignments(found, true, summed, mean):
    found, true = np.array(found), np.array(true)
    assert (distance(found, true), similarity(found, true)) == approx((summed, mean))


def paths(i, j):
    if i == j == 0:
        yield [(0, 0)]
    for before in ((i - 1, j), (i, j - 1), (i - 1, j - 1)):
        if min(before) >= 0:
            yield from ([*path, (i, j)] for path in paths(*before))


@pytest.mark.parametrize("seed", range(40))
def test_against_every_possible_path(seed):
    chance = np.random.default_rng(seed)
    found, true = (chance.normal(size=(chance.integers(1, 7), 4)) for _ in range(2))
    found, true = (steps / np.linalg.norm(steps, axis=1, keepdims=True) for steps in (found, true))
    costs = 1 - found @ true.T
    totals = sorted(
        (sum(costs[cell] for cell in path), len(path))
        for path in paths(len(found) - 1, len(true) - 1)
    )
    least, length = totals[0]
    assert similarity(found, true) == approx(1 - least / length) == similarity(true, found)
    # FastDTW takes some path, though not always the best.
    assert np.isclose([total for total, _ in totals], distance(found, true)).any()
    assert similarity(found.repeat(2, axis=0), found) == approx(1)
