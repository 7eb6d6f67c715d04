import pytest

from tests.drill.drill import run_drill
from tests.stack.stores import missing

_TESTED_ALONE = (  # in test_workers.py
    *("kill_a_worker", "kill_a_pool_child", "terminate_a_worker"),
    *("restart_redis", "send_poison"),
)


def test_a_short_drill_finds_no_problem(tmp_path):
    if reason := missing():
        pytest.skip(reason)
    verdict = run_drill(tmp_path, jobs=24, seed=0, workers=2, without=_TESTED_ALONE)
    assert verdict.problems == []
    assert sum(name.endswith("jobs running") for name in verdict.figures) == 4
