from pathlib import Path

import pytest

from tests.fakes.isolation import isolate


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)


@pytest.fixture
def video():
    return Path(__file__).parents[2] / "samples" / "red-cabbage.mp4"
