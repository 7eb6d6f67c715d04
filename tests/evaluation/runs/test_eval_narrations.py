"""`stepnote eval` on sets of narration, which have no video."""

import gzip
import json
from functools import partial

import pytest

from stepnote.document import Document
from stepnote.evaluation.cache.ports import CachedEmbedder
from stepnote.evaluation.narration import running
from stepnote.narrations import Narration
from tests.fakes.server import failure
from tests.stack import lesson


def narration(name, **fields):
    """The talk starts after a silence, in which a video might show a step."""
    cues = [
        {"start": 40 + 9 * n, "end": 44 + 9 * n, "text": line, "actions": [f"{line} xylophone"]}
        for n, line in enumerate(lesson.LINES)
    ]
    return {"id": name, "title": f"About {name}", "duration": 120, "cues": cues} | fields


@pytest.fixture
def run(bench):
    def run(rows, *arguments):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (bench.folder / "set.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
        return bench(*arguments, data="set.jsonl.gz", metrics=None)

    return run


def instructions(bench, name):
    document = Document.model_validate_json(bench.read(f"{name}.steps.json"))
    return [step.instruction for step in document.steps]


def test_each_system_is_scored_beside_the_transcript_and_a_rerun_is_free(bench, run):
    result = run([narration("jug")], "--json")
    assert result.status == 0, result.err
    results = json.loads(result.out)["results"]
    assert [(r["system"], r["found"], r["real"]) for r in results] == [
        (name, 1, 1) for name in ("copied", "default", "no-notes")
    ]
    assert json.loads(bench.read("report.json"))["results"] == results
    assert instructions(bench, "default/jug") == instructions(bench, "no-notes/jug") == lesson.LINES
    again = run([narration("jug")])
    assert (result.sent != [], again.sent) == (True, [])
    assert "| no-notes | 1      | 1.00  |" in again.out


@pytest.mark.parametrize("system", ["rewrite=false", "clip.most_frames=4"])
def test_no_model_is_shown_the_picture_or_a_label(bench, run, monkeypatch, system):
    monkeypatch.setattr(CachedEmbedder, "images", None)
    talk = "The moon goes round the earth once in about four weeks."
    cues = [{"start": 5 * n, "end": 5 * n + 5, "text": talk} for n in range(12)]
    rows = [narration("jug"), narration("moon", cues=cues), narration("mute", cues=[], title="")]
    result = run(rows, "--system", f"{system},notes=true", "--json")
    assert json.loads(result.out)["results"][1]["failed"] == {}
    assert not any(request.question.images for request in result.sent)
    assert "xylophone" not in json.dumps([request.body for request in result.sent])
    assert instructions(bench, f"{system}_notes=true/mute") == []


def test_an_unlabelled_narration_needs_no_duration_or_last_end(bench, run):
    cues = [{"start": 3, "end": None, "text": lesson.LINES[0]}]
    assert run([narration("jug", duration=None, cues=cues)], "--system", "no-notes").status == 0
    assert instructions(bench, "no-notes/jug") == lesson.LINES[:1]


def test_the_limit_counts_narrations_of_the_subset(bench, run):
    rows = [narration(f"v{number}") for number in range(40)]
    held_out = [row["id"] for row in rows if Narration(**row).part == "test"]
    assert run(rows, "--subset", "test", "--limit", "2", "--system", "no-notes").status == 0
    written = {path.name for path in (bench.folder / "eval/no-notes").iterdir()}
    assert written == {f"{name}.steps.json" for name in held_out[:2]}


def test_a_fault_costs_one_narration_and_an_outage_ends_the_run(bench, run, monkeypatch):
    def faulty(assemble, records, *, duration, **rest):
        return assemble(records, duration=duration, **rest) if duration == 120 else 1 / 0

    monkeypatch.setattr(running, "assemble", partial(faulty, running.assemble))
    rows = [narration("bad", duration=99), narration("good")]
    ours = json.loads(run(rows, "--system", "no-notes", "--json").out)["results"][1]
    assert (list(ours["failed"]), ours["found"]) == (["bad"], 0.5)
    assert instructions(bench, "no-notes/bad") == []
    assert run(rows[:1], "--system", "no-notes").status == 1
    bench.server.respond = lambda request: failure(401)
    stopped = run([narration("new")])
    assert (stopped.status, stopped.out) == (1, "")


def test_bad_usage_is_refused_before_any_call(run):
    good = [narration("jug")]
    for rows, arguments, cause in [
        (good, "--subset validation", "training, tuning or test"),
        (good, "--steps given", "--steps does not apply"),
        (good, "--seeds 2", "--seeds does not apply"),
        (good, "--system default --system papers", "papers works from the picture"),
        (good, "--system one-call", "works from the picture"),
        ([], "", "has no narration"),
        ([{"id": "jug"}], "", "not a set of narrations"),
        ([narration("../jug")], "", "not a set of narrations"),
    ]:
        result = run(rows, *arguments.split())
        assert (result.status, result.out, result.sent) == (2, "", []), arguments
        assert cause in result.err
