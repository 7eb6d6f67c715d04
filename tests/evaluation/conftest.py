import pytest

from stepnote import hub
from stepnote.errors import ModelError


@pytest.fixture
def no_models(monkeypatch):
    asked = []

    def refuse(model):
        asked.append(model)
        raise ModelError(f"{model} could not be downloaded.")

    monkeypatch.setattr(hub, "fetch", refuse)
    return asked
