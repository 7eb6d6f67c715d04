import shutil
from pathlib import Path

import pytest

from stepnote.annotator.inputs import read_inputs
from stepnote.annotator.trace import Trace, run_key
from stepnote.knowledge.build import build
from stepnote.pipeline.records import Instructed
from tests.fakes.ports import bags_of_words, narrated_job, records_of, shipped_settings

PATH = Path("video.trace.jsonl")


@pytest.fixture
def records():
    records = records_of(narrated_job(["Warm the jug to 40 °C.", "Dry the spoon."], title="茶"))
    trace = Trace(PATH)
    assert trace.resume("key") == []
    for record in records:
        trace.append(record)
    return records


def test_records_come_back_as_they_were(records):
    assert Trace(PATH).resume("key") == records


def test_another_key_starts_afresh(records):
    assert Trace(PATH).resume("other") == []
    assert Trace(PATH).resume("other") == []


def test_a_failure_is_not_kept(records):
    Trace(PATH).append(Instructed(index=9, failed=True))
    assert Trace(PATH).resume("key") == records


def test_a_file_cut_anywhere_gives_its_whole_records_and_can_be_added_to(records):
    data = PATH.read_bytes()
    line_ends = [place for place, byte in enumerate(data) if byte == ord("\n")]
    for length in [*range(0, len(data), 37), *line_ends]:
        PATH.write_bytes(data[:length])
        whole = records[: max(data[:length].count(b"\n") - 1, 0)]
        assert Trace(PATH).resume("key") == whole
        Trace(PATH).append(records[-1])
        assert Trace(PATH).resume("key") == [*whole, records[-1]]


def key(video, revision="one", **options):
    return run_key(read_inputs(video, **options), {"vlm": revision})


def test_every_option_that_shapes_a_step_is_in_the_key(video):
    variants = [
        {},
        {"revision": "two"},
        {"title": "Tea"},
        {"speech": False},
        {"notes": False},
        {"spoken_language": "de"},
        {"steps": [{"start": 0, "end": 5}]},
        {"steps": [{"start": 0, "end": 6}]},
        {"steps": [{"start": 0, "end": 6, "text": "Chop."}]},
    ]
    assert len({key(video, **options) for options in variants}) == len(variants)


def test_the_key_follows_the_content_of_files_and_not_their_names(video):
    copy, said = Path(shutil.copy(video, "copy.mp4")), Path("copy.srt")
    shutil.copy(video.with_suffix(".srt"), said)
    keys = [key(video, transcript=video.with_suffix(".srt")), key(copy, transcript=said)]
    said.write_bytes(said.read_bytes().replace(b"200 milli", b"300 milli"))
    keys.append(key(copy, transcript=said))
    copy.write_bytes(copy.read_bytes() + b"\0\0\0\x08free")
    keys.append(key(copy, transcript=said))
    assert keys[0] == keys[1] and len(set(keys)) == 3


def test_a_rebuilt_knowledge_base_changes_the_key(video):
    class Encoder:
        name = shipped_settings().embedder.model
        encode = staticmethod(bags_of_words)

    def key_with(text):
        Path("rules.md").write_text(f"# Goggles\n\n{text}", encoding="utf-8")
        build([Path("rules.md")], Path("kb"), Encoder(), credit=None, on_progress=lambda *_: None)
        return key(video, kb="kb")

    assert key_with("Wear goggles at all times.") != key_with("Wear goggles near any acid.")


@pytest.mark.parametrize(
    ("name", "value", "matters"),
    [
        ("PROMPTS__AGGREGATE__SYSTEM", "Be brief.", True),
        ("WINDOWS__SIZE", "17", True),
        ("EXPSTAR__MODEL", "other", True),
        ("VLM__API_KEY", "sk-new", False),
        ("AGGREGATOR__TIMEOUT", "7", False),
        ("AGGREGATOR__CONCURRENCY", "1", False),
    ],
)
def test_only_settings_that_can_change_a_result_change_the_key(
    video, monkeypatch, name, value, matters
):
    before = key(video)
    monkeypatch.setenv(f"STEPNOTE_{name}", value)
    assert (key(video) != before) is matters
