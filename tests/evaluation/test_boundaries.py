import random
from itertools import permutations

import pytest
from pytest import approx

from stepnote.errors import InputError
from stepnote.evaluation.metrics.boundaries import THRESHOLDS, boundary_f1, iou, match
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scoring import score
from tests.evaluation.parts import per_video


@pytest.mark.parametrize(
    ("found", "true", "expected"),
    [
        ([(0, 10), (10, 20)], [(10, 20), (0, 10)], 1),
        ([(0, 6)], [(0, 10)], 2 / 4),
        ([(0, 10), (0, 10)], [(0, 10)], 2 / 3),  # a step is found only once
        ([(0, 20)], [(0, 10), (10, 20)], 2 / 3 * 2 / 4),
        ([(10, 20)], [(0, 10)], 0),
        ([], [(0, 10)], 0),
        ([(0, 10)], [], 0),
        ([], [], 1),
    ],
)
def test_f1_is_averaged_over_the_thresholds(found, true, expected):
    assert boundary_f1(found, true) == approx(expected)


def test_an_overlap_just_at_the_threshold_counts_despite_rounding():
    assert iou((0.4, 0.7), (0, 1)) < 0.3
    assert match([(0.4, 0.7)], [(0, 1)], 0.3) == [(0, 0)]


def test_the_closest_pair_gives_way_if_two_pairs_can_then_be_made():
    assert match([(4, 14), (14, 17.2)], [(2, 8), (7, 17.2)], 0.3) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("seed", range(60))
def test_no_matching_has_more_pairs_or_closer_ones(seed):
    chance = random.Random(seed)
    found, true = (
        [tuple(sorted(chance.sample(range(12), 2))) for _ in range(chance.randint(0, 5))]
        for _ in range(2)
    )
    threshold = chance.choice(THRESHOLDS)

    def worth(pairs):
        overlaps = [iou(found[i], true[j]) for i, j in pairs if i < len(found) and j < len(true)]
        kept = [overlap for overlap in overlaps if overlap >= threshold]
        return len(kept), sum(kept)

    pairs = match(found, true, threshold)
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == worth(pairs)[0] == len(pairs)
    assert worth(pairs) == approx(max(worth(enumerate(order)) for order in permutations(range(5))))
    assert boundary_f1(found, true) == boundary_f1(true, found)
    each = [boundary_f1(found, true, [least]) for least in THRESHOLDS]
    assert each == sorted(each, reverse=True)


def test_each_video_weighs_the_same_and_missed_and_extra_steps_count():
    rows = [
        Row("a", ("x",), "x", reference_span=(0, 10), prediction_span=(0, 8)),
        Row("a", ("x",), None, reference_span=(10, 20)),
        Row("a", (), "x", prediction_span=(30, 40)),
        Row("b", ("x",), None, reference_span=(0, 5), prediction_span=(0, 5)),
    ]
    scores = score(rows, ["boundary"]).scores
    assert per_video(scores["boundary_f1"]) == approx({"a": 0.5 * 3 / 4, "b": 1})
    assert scores["boundary_f1_0.7"].value == approx(0.75)
    assert scores["boundary_f1_0.9"].value == approx(0.5)


@pytest.mark.parametrize("side", ["reference_span", "prediction_span"])
def test_a_step_without_times_is_not_left_out(side):
    rows = [
        Row("a", ("x",), "x", reference_span=(0, 1), prediction_span=(0, 1)),
        Row("b", ("x",), "x", **{side: (0, 1)}),
    ]
    with pytest.raises(InputError, match="video 'b' has no times"):
        score(rows, ["boundary_f1"])
