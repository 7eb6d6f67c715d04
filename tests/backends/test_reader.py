"""The reader in this process, in the wiring, and behind the evaluation's cache."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from stepnote import hub
from stepnote.annotator.inputs import read_inputs
from stepnote.annotator.running import _roles
from stepnote.annotator.trace import run_key
from stepnote.annotator.wiring import Backends
from stepnote.backends.worker import ModelCrashed
from stepnote.errors import ModelError
from stepnote.evaluation.cache.backends import CachedBackends
from stepnote.evaluation.cache.store import Store
from stepnote.reader.card import name_of
from stepnote.reader.tagger import Tagger
from stepnote.reader.tags import WIDTH
from stepnote.settings import load_settings
from tests.fakes.isolation import isolate
from tests.fakes.reader import FakeReader, reader_folder
from tests.services import harness
from tests.services.harness import embedder, in_a_loop, serving

VIDEO = Path(__file__).parents[2] / "samples/red-cabbage.mp4"
WORDS = ["Stir", "it."]


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setenv("STEPNOTE_EMBEDDER__READER", str(tmp_path / "mine"))
    return reader_folder(tmp_path / "mine", base_model="letters")


@pytest.fixture(autouse=True)
def fetched(monkeypatch):
    models = []
    monkeypatch.setattr(hub, "revision", lambda model: models.append(model) or "commit")
    return models


@pytest.fixture(autouse=True)
def reader(monkeypatch):
    def tag(_, words):
        assert threading.current_thread() is not threading.main_thread()
        return fake.rows(words)

    fake = FakeReader()
    monkeypatch.setattr(Tagger, "tag", tag)
    return fake


@in_a_loop
async def test_words_are_made_to_fit_and_tagged_off_the_loop(reader):
    async with Backends(load_settings()) as backends:
        tag = backends.models.reader.tag
        assert (await tag([])).shape == (0, WIDTH)
        assert (await tag(["a" * 500 + ".", "b\ud800"])).shape == (2, WIDTH)
        assert reader.windows == [["a" * 99 + ".", "b?"]]
        reader.rows = lambda words: np.full((len(words), WIDTH), np.nan)
        with pytest.raises(ModelCrashed, match="not finite"):
            await tag(WORDS)


def test_preparing_fetches_the_base_model_and_names_the_weights(folder, fetched, reader):
    backends = Backends(load_settings())
    first = backends.prepare(["reader"])
    assert fetched == ["letters"] and not reader.windows
    assert backends.model_names(["reader"]) == {"reader": name_of(folder)}
    reader_folder(folder, b"two", base_model="letters")
    assert Backends(load_settings()).prepare(["reader"]) != first


@in_a_loop
async def test_a_wrong_folder_is_refused_at_the_check_of_a_run_that_needs_it(monkeypatch):
    monkeypatch.setenv("STEPNOTE_EMBEDDER__READER", "nowhere")
    async with Backends(load_settings()) as backends:
        await backends.check(["embedder"])
        with pytest.raises(ModelError, match=r"nowhere.*STEPNOTE_EMBEDDER__READER"):
            await backends.check(["reader"])


def test_with_no_torch_the_reader_asks_for_the_embedders_server(monkeypatch):
    monkeypatch.setattr("stepnote.annotator.wiring.find_spec", lambda _: None)
    with pytest.raises(ModelError, match="STEPNOTE_EMBEDDER__URL"):
        Backends(load_settings()).require_torch(["reader"])


@pytest.mark.parametrize(("profile", "is_needed"), [("cpu", True), ("gpu", True), ("paper", False)])
def test_only_a_run_with_checks_needs_the_reader(profile, is_needed):
    inputs = read_inputs(VIDEO, settings=load_settings(profile))
    assert ("reader" in _roles(inputs, has_speech=False)) is is_needed


def test_the_key_holds_the_readers_weights_and_not_its_place(monkeypatch):
    before = run_key(read_inputs(VIDEO), {"reader": "one"})
    monkeypatch.setenv("STEPNOTE_EMBEDDER__READER", "elsewhere")
    assert run_key(read_inputs(VIDEO), {"reader": "one"}) == before
    assert run_key(read_inputs(VIDEO), {"reader": "two"}) != before


@in_a_loop
async def test_a_served_reader_is_named_by_its_service_and_needs_nothing_here(monkeypatch, fetched):
    monkeypatch.delenv("STEPNOTE_EMBEDDER__READER")
    async with serving(embedder()) as server:
        monkeypatch.setenv("STEPNOTE_EMBEDDER__URL", server.url)
        async with Backends(load_settings()) as backends:
            view = backends.searching([])
            assert await view.check(["reader"]) == {"reader": "tags@"}
            assert view.model_names(["reader"]) == {"reader": "tags"}
            assert view.prepare(["reader"]) == {} and not fetched


async def calls_made(tmp_path, words):
    with closing(Store(tmp_path / "store")) as store:
        async with CachedBackends(load_settings(), [], store) as backends:
            rows = await backends.models.reader.tag(words)
    np.testing.assert_array_equal(rows, FakeReader().rows(words))
    return store.calls["made"]


@in_a_loop
async def test_a_window_is_cached_until_its_words_or_the_weights_change(tmp_path, folder):
    assert [await calls_made(tmp_path, w) for w in (WORDS, WORDS, WORDS[:1])] == [1, 0, 1]
    reader_folder(folder, b"two", base_model="letters")
    assert await calls_made(tmp_path, WORDS) == 1


@in_a_loop
async def test_a_served_readers_windows_are_cached_by_its_name(monkeypatch, tmp_path):
    monkeypatch.delenv("STEPNOTE_EMBEDDER__READER")
    for name, made in (("one", 1), ("one", 0), ("two", 1)):
        async with serving(embedder(reader=harness.Tagger(name=name))) as server:
            monkeypatch.setenv("STEPNOTE_EMBEDDER__URL", server.url)
            assert await calls_made(tmp_path, WORDS) == made
