import random

import pytest

from stepnote.training.thresholds import best


@pytest.mark.parametrize(
    ("due", "spare", "threshold"),
    [
        ([0.8, 0.9], [0.6, 0.7], 0.75),
        ([0.99], [0.01], 0.5),
        ([0.8], [0.6] * 9 + [0.9], 0.7),  # calling nothing due would be right more often
        ([0.7, 0.7], [0.7], 0.5),
        ([0.2], [], 0.5),
        ([], [], 0.5),
    ],
)
def test_a_threshold_moves_only_to_part_the_labels_better(due, spare, threshold):
    assert best([(True, o) for o in due] + [(False, o) for o in spare], 0.5) == threshold


@pytest.mark.parametrize("seed", range(10))
def test_no_other_threshold_is_more_accurate(seed):
    draw = random.Random(seed)
    due, spare = ([draw.randint(1, 19) / 20 for _ in range(size)] for size in (5, 12))

    def accuracy(least):
        return sum(o >= least for o in due) / 5 + sum(o < least for o in spare) / 12

    chosen = best([(True, o) for o in due] + [(False, o) for o in spare], 0.5)
    others = [n / 100 for n in range(101) if min(*due, *spare) < n / 100 <= max(*due, *spare)]
    assert accuracy(chosen) >= max(map(accuracy, others)) - 1e-9
