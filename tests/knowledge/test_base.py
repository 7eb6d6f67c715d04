import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from stepnote.errors import InputError, ModelError
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.build import build
from stepnote.knowledge.passage import Passage
from tests.knowledge.fake_encoders import ColourEncoder

VERSION_1 = Path(__file__).parent / "base-v1"
ENTRIES = [
    {"id": "acid", "kind": "safety", "title": "Acid", "text": "Add acid to water."},
    {"id": "lime", "kind": "principle", "title": "Limewater", "text": "Limewater turns milky."},
    {"id": "ice", "title": "Ice", "text": "Ice melts."},
]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my kb #1 50% é"


@pytest.fixture
def built(tmp_path, folder, encoder):
    def run(entries=ENTRIES, on_progress=lambda *_: None):
        source = tmp_path / "source.jsonl"
        source.write_text("\n".join(map(json.dumps, entries)), encoding="utf-8")
        assert build([source], folder, encoder, on_progress=on_progress) == len(entries)
        return KnowledgeBase.open(folder)

    return run


def ids(hits):
    return [hit.passage.id for hit in hits]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_search_ranks_by_cosine_and_filters_by_kind(built, encoder):
    base = built()
    (query,) = encoder.encode(["Limewater: Limewater turns milky."])
    hits = base.search(query, 99)
    assert (len(base), base.encoder_name, len(hits)) == (3, "words", 3)
    assert (hits[0].passage.id, hits[0].score) == ("lime", pytest.approx(1, abs=1e-3))
    assert sorted(ids(base.search(query, 2, "safety"))) == ["acid", "ice"]
    assert ids(base.search(query, 3, "principle")) == ["lime", "ice"]


def test_threads_get_the_same_hits(built, encoder):
    base = built()
    queries = encoder.encode(["acid", "limewater", "ice"] * 10)
    with ThreadPoolExecutor(8) as pool:
        best = list(pool.map(lambda query: ids(base.search(query, 1))[0], queries))
    assert best == ["acid", "lime", "ice"] * 10


def test_a_version_1_base_still_opens(encoder):
    base = KnowledgeBase.open(VERSION_1)
    assert (base.encoder_name, base.image_encoder_name) == ("words", "colours")
    assert base.image_ranking(ColourEncoder().texts(["blue"])[0], 1, None) == [1]
    (hit,) = base.search(encoder.encode(["acid"])[0], 1, "safety")
    assert hit.passage == Passage(
        id="acid",
        title="Diluting acid",
        text="Add acid to water, never water to acid.",
        url="https://example.org/acid",
        credit="model-written",
        kind="safety",
        keywords=("acid + dilute",),
    )


@pytest.mark.parametrize(
    ("pattern", "spoil", "cause"),
    [
        ("*.json", Path.unlink, "is not a knowledge base"),
        ("*.json", lambda path: path.write_bytes(b"{"), "is damaged"),
        ("*.json", lambda path: path.write_bytes(b"[]"), "is damaged"),
        ("*.json", lambda path: path.write_bytes(b'{"format_version": 2}'), "newer stepnote"),
        ("*/*.npy", Path.unlink, "is damaged"),
        ("*/*.npy", lambda path: path.write_bytes(path.read_bytes()[:-4]), "is damaged"),
        ("*/*.sqlite", lambda path: path.write_bytes(b"x" * path.stat().st_size), "is damaged"),
    ],
)
def test_opening_a_spoilt_base_names_the_cause(folder, pattern, spoil, cause):
    shutil.copytree(VERSION_1, folder)
    spoil(next(folder.glob(pattern)))
    with pytest.raises(InputError, match=cause):
        KnowledgeBase.open(folder)


def test_a_query_from_another_encoder_is_refused(built):
    with pytest.raises(InputError, match="another encoder"):
        built().search(np.ones(3, dtype=np.float32), 1)


def test_the_fingerprint_follows_content_and_encoder(built, encoder):
    first = built().fingerprint
    assert built().fingerprint == first
    assert built([*ENTRIES[:2], ENTRIES[2] | {"text": "Ice floats."}]).fingerprint != first
    encoder.name = "other"
    assert built().fingerprint != first


def test_each_stage_reports_progress_up_to_its_total(built):
    calls = []
    built([{"text": f"Entry {at}."} for at in range(1200)], lambda *call: calls.append(call))
    assert calls[:3] == [("Reading", 0, 0), ("Reading", 1000, 0), ("Reading", 1200, 0)]
    assert {(stage, total) for stage, _, total in calls[3:]} == {
        ("Encoding for the text index", 1200)
    }
    assert [done for _, done, _ in calls[3:]] == [0, 256, 512, 768, 1024, 1200]


def test_texts_are_encoded_in_order_of_length_and_keep_their_own_vectors(built, encoder):
    texts = [f"Word{at} " + "and " * (at * 7 % 30) + "end." for at in range(600)]
    base = built([{"title": "T", "text": text} for text in texts])
    assert [*map(len, encoder.texts)] == sorted(map(len, encoder.texts))
    for row, vector in enumerate(encoder.encode([f"T: {text}" for text in texts])):
        (hit,) = base.hits([row], vector)
        assert (hit.passage.text, hit.score) == (texts[row], pytest.approx(1, abs=1e-3))


def test_bad_input_fails_before_any_encoding_and_leaves_no_folder(built, folder, encoder):
    with pytest.raises(InputError, match="Line 501"):
        built([*({"text": f"Entry {at}."} for at in range(500)), {}])
    assert encoder.texts == []
    assert not folder.exists()


def test_rebuilding_replaces_the_base_and_nothing_else(built, folder):
    built()
    (folder / "notes.txt").write_bytes(b"mine")
    assert len(built(ENTRIES[:1])) == 1
    assert len(list(folder.glob("data-*"))) == 1
    assert (folder / "notes.txt").read_bytes() == b"mine"


def test_an_open_base_goes_on_serving_after_a_rebuild(built, encoder):
    never_searched = built()
    built(ENTRIES[:1])
    assert ids(never_searched.search(encoder.encode(["ice"])[0], 1, "safety")) == ["ice"]


def test_an_interrupted_or_failed_build_leaves_the_old_base_whole(built, folder, encoder):
    def interrupt(stage, done, total):
        if total and done:
            raise KeyboardInterrupt

    built()
    before = contents(folder)
    with pytest.raises(KeyboardInterrupt):
        built(ENTRIES[:1], interrupt)
    encoder.encode = lambda texts: np.full((len(texts), 4), np.nan)
    with pytest.raises(ModelError, match="unusable vectors"):
        built(ENTRIES[:1])
    assert before.items() <= contents(folder).items()
    assert len(KnowledgeBase.open(folder)) == 3


def test_a_killed_build_does_not_block_the_next(built, folder):
    (folder / "data-0123456789ab").mkdir(parents=True)
    built()
    assert not (folder / "data-0123456789ab").exists()


def test_two_builds_cannot_share_a_folder(built):
    def second_build(*_):
        with pytest.raises(InputError, match="Another build"):
            built(ENTRIES[:1])

    assert len(built(ENTRIES[:1], second_build)) == 1


def test_a_folder_of_other_files_is_refused_untouched(built, folder):
    folder.mkdir()
    (folder / "thesis.txt").write_bytes(b"mine")
    with pytest.raises(InputError, match="not a knowledge base"):
        built()
    assert contents(folder) == {folder / "thesis.txt": b"mine"}


def test_a_folder_is_read_in_depth_and_says_what_it_left_out(tmp_path, folder, encoder, caplog):
    for name in "docs/a.MD", "docs/sub/b.txt", "docs/.git/c.txt", "docs/._a.md", "docs/d.png":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"Ice melts.")
    build([tmp_path / "docs"], folder, encoder, on_progress=lambda *_: None)
    assert encoder.texts == ["a: Ice melts.", "b: Ice melts."]
    assert "d.png" in caplog.text


def test_a_missing_source_is_named(tmp_path, folder, encoder):
    with pytest.raises(InputError, match=r"no file or folder .*gone\.md"):
        build([tmp_path / "gone.md"], folder, encoder, on_progress=lambda *_: None)


def test_no_source_at_all_is_refused(folder, encoder):
    with pytest.raises(InputError, match="No source"):
        build([], folder, encoder, on_progress=lambda *_: None)


def test_a_bad_handout_is_found_before_a_large_source_is_read(tmp_path, folder, encoder):
    (tmp_path / "large.jsonl").write_bytes(b"[" * 21_000_000)
    (tmp_path / "handout.md").touch()
    with pytest.raises(InputError, match="handout"):
        sources = [tmp_path / "large.jsonl", tmp_path / "handout.md"]
        build(sources, folder, encoder, on_progress=lambda *_: None)
