import logging
import signal

import pytest

from tests.fakes.isolation import isolate
from tests.fakes.models import FakeModels
from tests.fakes.server import FakeServer
from tests.services.harness import build_base
from tests.training.dataset.school import ACID, FILLERS, HEAT, School


@pytest.fixture(scope="module")
def embedder():
    with FakeModels() as models:
        yield {name: value for name, value in models.variables().items() if "EMBEDDER" in name}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return build_base(tmp_path_factory.mktemp("kb") / "handbook", [*FILLERS, ACID, HEAT])


@pytest.fixture
def school(monkeypatch, tmp_path, capsys, embedder, base):
    isolate(monkeypatch, tmp_path)
    for name, value in (embedder | {"STEPNOTE_RETRIEVAL__STARTER": "false"}).items():
        monkeypatch.setenv(name, value)
    # The command sets these for its own process.
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    monkeypatch.setattr("stepnote.cli.console.quieten_libraries", lambda: None)
    log = logging.getLogger("stepnote")
    level = log.level
    monkeypatch.setattr(log, "handlers", [])
    with FakeServer() as server:
        yield School(server, base, capsys)
    log.setLevel(level)
