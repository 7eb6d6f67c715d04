import pytest

from tests.drill.drill import run_drill
from tests.stack.stores import missing


def test_a_short_drill_finds_no_problem(tmp_path):
    if reason := missing():
        pytest.skip(reason)
    assert run_drill(tmp_path, jobs=45, seed=0, workers=2).problems == []
