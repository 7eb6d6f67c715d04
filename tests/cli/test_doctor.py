import io
import shutil
import wave
from argparse import Namespace
from types import SimpleNamespace

import psutil
import pytest

from stepnote.cli import doctor
from tests.fakes.isolation import isolate
from tests.fakes.server import Response, failure, unused_url

KEY = "sk-made-up-for-tests"
LIBRARIES = ["av", "onnxruntime", "faiss", "faster_whisper", "torch", "sentence_transformers"]
SERVED = ["vlm", "aggregator", "expstar", "speech"]


def report(output):
    """Each line's status and finding, by its subject."""
    rows = (line.split(maxsplit=1) for line in output.splitlines())
    return {rest.partition(":")[0]: (status, rest) for status, rest in rows}


def failures(output):
    return {name: line for name, (status, line) in report(output).items() if status == "FAIL"}


@pytest.fixture
def quick(stepnote):
    """With no model cached, and libraries that take no time to import."""
    stepnote.forbid_models()
    for library in LIBRARIES:
        stepnote.replace_library(library, "")
    return stepnote


def test_a_sound_installation_passes_with_one_tiny_request_a_role(stepnote, server):
    result = stepnote("doctor", HF_HUB_OFFLINE="1")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    lines = report(result.stdout)
    assert {lines[name][0] for name in ("python", "torch", "av", "settings", *SERVED)} == {"ok"}
    assert [request.body["model"] for request in server.requests] == SERVED
    vlm, aggregator, _, speech = server.requests
    assert (len(vlm.question.images), aggregator.question.images) == (1, ())
    with wave.open(io.BytesIO(speech.body["file"])) as file:
        assert file.getnframes() == file.getframerate()


def test_a_model_that_is_not_cached_is_no_failure_and_is_not_fetched(quick, server, tmp_path):
    (quick.folder / "mine").mkdir()
    in_process = {f"STEPNOTE_{role.upper()}__URL": "" for role in SERVED}
    result = quick("doctor", **in_process, STEPNOTE_VLM__MODEL="mine")
    lines = report(result.stdout)
    assert (result.returncode, result.stderr, server.requests) == (0, "", [])
    assert lines["vlm"][0] == "ok"
    assert all("not cached" in lines[name][1] for name in (*SERVED[1:], "embedder", "frames"))
    assert not (tmp_path / "hub").exists() and not (tmp_path / "cache").exists()


def test_everything_that_is_broken_gets_its_own_line_with_a_remedy(quick, server):
    quick.replace_library("av", "raise ImportError('libavcodec is missing')")
    quick.replace_library("faiss", "import os; os._exit(3)")
    answers = {
        "vlm": failure(400, f"No images for {KEY}."),
        "aggregator": failure(401),
        "expstar": Response(b"<html>"),
    }
    server.respond = lambda request: answers[request.body["model"]]
    result = quick(
        "doctor",
        STEPNOTE_VLM__API_KEY=KEY,
        STEPNOTE_SPEECH__URL=unused_url(),
        STEPNOTE_CACHE="video.srt/cache",
        STEPNOTE_EMBEDDER__IMAGE_MODEL="./no/such/folder",
    )
    expected = {
        "av": "libavcodec is missing",
        "faiss-cpu": "pip install",
        "stepnote cache": "STEPNOTE_CACHE",
        "vlm": "No images",
        "aggregator": "STEPNOTE_AGGREGATOR__API_KEY",
        "expstar": "STEPNOTE_EXPSTAR__URL",
        "speech": "STEPNOTE_SPEECH__URL",
        "frames": "STEPNOTE_EMBEDDER__IMAGE_MODEL",
    }
    broken = failures(result.stdout)
    assert (result.returncode, result.stderr, set(broken)) == (1, "", set(expected))
    assert all(words in broken[name] for name, words in expected.items())
    assert KEY not in result.stdout


def test_bad_settings_are_a_failed_check(quick):
    result = quick("doctor", "--profile", "huge")
    assert result.returncode == 1 and "huge" in failures(result.stdout)["settings"]


def test_little_memory_or_disk_is_advice_and_no_failure(quick, monkeypatch, capsys):
    isolate(monkeypatch, quick.folder)
    monkeypatch.setenv("PYTHONPATH", quick.variables["PYTHONPATH"])
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=10**9))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2 * 10**8))
    assert doctor.main(Namespace(profile=None)) == 0
    lines = report(capsys.readouterr().out)
    assert lines["memory"][0] == "note" and "8 GB" in lines["memory"][1]
    assert lines["stepnote cache"][0] == "note" and "0.2 GB" in lines["stepnote cache"][1]
