import asyncio
import os

import numpy as np
import pytest

from stepnote.backends.local_search import LocalEmbedder
from stepnote.backends.worker import Worker
from stepnote.knowledge.encoders import SentenceEncoder
from stepnote.pipeline.ports import ShippedTexts
from stepnote.settings.schema import EmbedderRole
from tests.fakes.ports import bags_of_words

TEXTS = ShippedTexts(["Boil the water.", "Label the jar."])


@pytest.fixture
def times_encoded(monkeypatch, tmp_path):
    """Embeds the texts in what could be a new process, and gives how often the model has run."""
    calls = []
    monkeypatch.setenv("STEPNOTE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(SentenceEncoder, "encode", lambda _, t: calls.append(t) or bags_of_words(t))
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").touch()
    role = EmbedderRole(model=str(tmp_path / "model"), image_model="unused")

    def embed(texts):
        vectors = asyncio.run(LocalEmbedder(role, Worker()).texts(texts))
        assert np.array_equal(vectors, bags_of_words(texts))
        return len(calls)

    return embed


def test_shipped_texts_are_embedded_once_for_each_model(times_encoded, tmp_path):
    assert [times_encoded(TEXTS), times_encoded(TEXTS)] == [1, 1]
    assert times_encoded(ShippedTexts(TEXTS[::-1])) == 2
    os.utime(tmp_path / "model/weights", (0, 0))
    assert times_encoded(TEXTS) == 3


def test_a_users_words_are_not_kept(times_encoded, tmp_path):
    assert times_encoded(list(TEXTS)) == 1
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("length", [0, 40, 200])
def test_a_damaged_file_is_made_again(times_encoded, tmp_path, length):
    times_encoded(TEXTS)
    [file] = (tmp_path / "cache/vectors").iterdir()
    file.write_bytes(file.read_bytes()[:length])
    assert [times_encoded(TEXTS), times_encoded(TEXTS)] == [2, 2]


def test_a_cache_that_cannot_be_written_costs_only_time(times_encoded, tmp_path):
    (tmp_path / "cache").touch()
    assert [times_encoded(TEXTS), times_encoded(TEXTS)] == [1, 2]
