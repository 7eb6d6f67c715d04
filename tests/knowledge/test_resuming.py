import json

import pytest

from stepnote.errors import InputError
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.build import build
from tests.knowledge.fake_encoders import ColourEncoder, WordEncoder

TEXT, IMAGE = "Encoding for the text index", "Encoding for the image index"
TOTAL = 2400

KILLED = """
import os, sys
from pathlib import Path
from stepnote.knowledge.build import build
from tests.knowledge.fake_encoders import ColourEncoder, WordEncoder

def die(stage, done, total):
    if stage == sys.argv[2] and done > 2100:
        os.kill(os.getpid(), 9)

folder = Path(sys.argv[1])
sources = sorted(folder.glob("*.jsonl"))
build(sources, folder / "kb", WordEncoder(), image_text=ColourEncoder(), on_progress=die)
"""


@pytest.fixture
def sources(tmp_path):
    """Two files whose ids clash."""
    for name, count in ("blue", 300), ("red", TOTAL - 300):
        entries = ({"id": str(at), "text": f"Entry {at} is {name}."} for at in range(count))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, entries)))
    return sorted(tmp_path.glob("*.jsonl"))


@pytest.fixture
def run(sources, tmp_path):
    """Build, and return the count at which each stage began."""

    def run(name="kb", stop_in=None, encoder="words", colours="colours", **options):
        began = {}

        def note(stage, done, total):
            began.setdefault(stage, done)
            if stage == stop_in and done > 2100:
                raise KeyboardInterrupt

        options["image_text"] = colours and ColourEncoder(colours)
        build(sources, tmp_path / name, WordEncoder(encoder), on_progress=note, **options)
        return list(began.values())

    return run


def interrupt(run, stage):
    with pytest.raises(KeyboardInterrupt):
        run(stop_in=stage)


def outcome(folder):
    (data,) = folder.glob("data-*")
    files = {path.name: path.suffix == ".npy" and path.read_bytes() for path in data.iterdir()}
    return KnowledgeBase.open(folder).fingerprint, files


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize(
    ("stage", "begins"),
    [("Reading", [300, 0, 0]), (TEXT, [TOTAL, 2048, 0]), (IMAGE, [TOTAL, TOTAL, 2048])],
)
def test_a_stopped_build_carries_on_to_the_same_base(
    run, run_python, tmp_path, killed, stage, begins
):
    if killed:
        assert run_python(KILLED, tmp_path, stage).returncode in (-9, 9)
    else:
        interrupt(run, stage)
    assert run() == begins
    assert run("unbroken") == [0, 0, 0]
    assert outcome(tmp_path / "kb") == outcome(tmp_path / "unbroken")


@pytest.mark.parametrize(("kept", "rows"), [(0, 0), (9, 0), (60, 0), (128, 0), (128 * 4 + 5, 3)])
def test_vectors_cut_off_anywhere_are_mended(run, tmp_path, kept, rows):
    interrupt(run, TEXT)
    vectors = next(tmp_path.glob("kb/*/text.npy"))
    vectors.write_bytes(vectors.read_bytes()[:kept])
    assert run() == [TOTAL, rows, 0]
    run("unbroken")
    assert outcome(tmp_path / "kb") == outcome(tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("change", "begins"),
    [
        ({"credit": "Hillside School"}, [0, 0, 0]),
        ({"encoder": "other"}, [TOTAL, 0, 2048]),
        ({"colours": "other"}, [TOTAL, TOTAL, 0]),
        ({"colours": None}, [TOTAL, TOTAL]),
    ],
)
def test_only_the_work_that_a_change_spoils_is_done_again(run, tmp_path, change, begins):
    interrupt(run, IMAGE)
    assert run(**change) == begins
    run("unbroken", **change)
    assert outcome(tmp_path / "kb") == outcome(tmp_path / "unbroken")


def test_a_changed_source_starts_afresh(run, sources, tmp_path):
    interrupt(run, TEXT)
    sources[0].write_text('{"text": "Ice melts."}')
    assert run() == [0, 0, 0]
    assert len(KnowledgeBase.open(tmp_path / "kb")) == TOTAL - 299


def test_a_mistyped_source_loses_no_work(run, tmp_path, encoder):
    interrupt(run, TEXT)
    with pytest.raises(InputError, match="typo"):
        build([tmp_path / "typo.md"], tmp_path / "kb", encoder, on_progress=lambda *_: None)
    assert run() == [TOTAL, 2048, 0]


def test_a_base_inside_its_source_folder_resumes(run, sources, tmp_path):
    sources[:] = [tmp_path]
    interrupt(run, TEXT)
    assert run() == [TOTAL, 2048, 0]
