"""`stepnote eval` from its arguments to its files."""

import json
import sqlite3

import pytest

from stepnote.evaluation.row_file import read_rows
from stepnote.evaluation.scoring import score
from tests.evaluation.parts import per_video
from tests.fakes.server import completion, failure
from tests.stack import lesson


def figures(report, group="all", system=0):
    return report["results"][system]["figures"][group]


def asked(result, name):
    return [request for request in result.sent if request.question.name == name]


def test_narrated_and_silent_videos_are_reported_apart_and_the_rows_score_alike(bench):
    bench.add("talk")
    bench.add("mute", narrated=False)
    report = bench.report("--transcripts", "--steps", "both", "--apart", "mute")
    assert report["groups"]["narrated"] == report["groups"]["silent"] == {"videos": 1, "steps": 3}
    assert bench.predictions() == ["Hold the cup."] * 3 + lesson.LINES
    assert figures(report, "narrated")["bleu4"]["value"] > 80
    rescored = score(read_rows(bench.folder / "eval/rows/default.given.seed0.jsonl"), ["bleu4"])
    assert figures(report)["bleu4"]["value"] == pytest.approx(rescored.scores["bleu4"].value)

    found = report["results"][1]
    rows = read_rows(bench.folder / "eval/rows/default.found.seed0.jsonl")
    each_f1 = per_video(score(rows, ["boundary_f1"]).scores["boundary_f1"])
    assert {name: v["boundary_f1"] for name, v in found["step_finding"].items()} == each_f1
    assert each_f1["talk"] != each_f1["mute"]
    assert found["figures"]["all"]["boundary_f1"]["value"] == each_f1["talk"]
    assert found["figures"]["all"]["boundary_f1"]["n"] == 1
    assert "boundary_f1" not in figures(report)


def test_no_model_sees_a_reference_or_an_unasked_transcript(bench):
    step = {"start": 0, "end": 6, "text": "Polish the xylophone.", "safety": "Mind the zebra."}
    bench.add("talk", steps=[step])
    result = bench()
    sent = json.dumps([request.body for request in result.sent])
    assert "About talk" in sent
    assert not any(word in sent for word in ("xylophone", "zebra", "Rinse"))
    assert "Steps given, narrated: 1 video, 1 step" in result.out
    assert "Given a transcript file: 0 of 1 video." in result.out


def test_a_rerun_pays_only_for_the_calls_that_changed(bench, monkeypatch):
    bench.add("talk")
    bench.add("mute", narrated=False)
    options = ("--transcripts", "--steps", "both")
    first = bench(*options)
    monkeypatch.setattr("stepnote.evaluation.cache.media.decode", None)
    again = bench(*options, "-o", "elsewhere")
    assert first.sent
    assert (again.status, again.sent, again.out) == (0, [], first.out)
    assert "Model calls: 0 made" in again.err

    changed = bench(*options, "--system", "prompts.aggregate_picture.max_tokens=33")
    assert {request.question.name for request in changed.sent} == {"aggregate_picture"}
    other = bench(*options, "--system", "aggregator.model=another")
    assert {request.body["model"] for request in other.sent} == {"another"}


def test_an_outage_ends_the_run_and_the_next_one_resumes(bench):
    bench.add("talk")
    bench.server.respond = lambda r: failure(401) if "Wipe" in r.question["narration"] else None
    options = ("--transcripts", "--system", "aggregator.concurrency=1")
    stopped = bench(*options)
    assert (stopped.status, stopped.out) == (1, "")
    assert "resume" in stopped.err
    bench.server.respond = lambda request: None
    resumed = bench(*options)
    assert resumed.status == 0
    assert [r.question["narration"] for r in asked(resumed, "aggregate")] == ["Wipe the table."]


@pytest.mark.parametrize("answer", [failure(400), completion("")], ids=["refused", "empty"])
def test_a_failed_call_costs_one_step_and_is_not_kept(bench, answer):
    # Silent, since a narrated step falls back on the narrator's own words.
    for name in "ab":
        bench.add(name, narrated=False, steps=[{"start": 0, "end": 2, "text": "Hold the cup."}])
    bench.server.respond = lambda r: answer if r.question["title"] == "About b" else None
    assert figures(bench.report("--transcripts"))["failed_steps"]["count"] == 1
    bench.server.respond = lambda request: None
    assert figures(bench.report("--transcripts"))["failed_steps"]["count"] == 0


def test_a_bad_video_counts_against_the_result_and_an_absent_one_is_named(bench):
    for name in ("good", "broken", "gone"):
        bench.add(name)
    bench.add("short", steps=[{"start": 50, "end": 60, "text": "Dry the jug."}])
    (bench.data / "broken.mp4").write_bytes(b"not a video")
    (bench.data / "gone.mp4").unlink()
    report = bench.report("--transcripts")
    assert report["absent"] == ["gone"]
    assert list(report["results"][0]["failed"]) == ["broken", "short"]
    orders = figures(report)["short_orders"]
    assert (orders["count"], orders["n"]) == (3, 7)
    text = bench("--transcripts").out
    assert "Absent, and not scored: 1 video: gone." in text
    assert "a reference step starts at 50 s" in text
    (bench.data / "good.mp4").write_bytes(b"")
    assert bench().status == 1


def test_a_limit_writes_no_later_step_and_changes_no_request(bench):
    bench.add("a")
    bench.add("b", colour="red")
    limited = bench("--transcripts", "--limit", "2")
    assert bench.predictions() == lesson.LINES[:2]
    assert len(asked(limited, "aggregate")) == 2
    rest = bench("--transcripts", "--limit", "3")
    assert [r.question["narration"] for r in asked(rest, "aggregate")] == lesson.LINES[2:]


def test_overlapping_references_each_keep_their_own_times(bench):
    spans = [[0, 4], [2, 6], [4, 6]]
    bench.add("talk", steps=[{"start": s, "end": e, "text": "Stir."} for s, e in spans])
    assert bench("--transcripts", "--system", "transcript").status == 0
    rows = bench.rows("transcript.given.seed0")
    assert [row["prediction_span"] for row in rows] == spans
    assert rows[1]["prediction"] == " ".join(lesson.LINES[1:])


def test_a_seed_changes_only_a_reply_that_had_to_be_asked_for_again(bench):
    def respond(request):
        if request.question.name == "aggregate_picture" and request.question["title"] == "About b":
            words = ["Hold the cup.", "Hold the table."][request.body["seed"] // 100]
            return completion(f"OK {words}" if request.body["temperature"] else "?")
        return None

    for name in "ab":
        bench.add(name, narrated=False, steps=[{"start": 0, "end": 2, "text": "Hold the cup."}])
    bench.server.respond = respond
    assert bench().status == 0
    result = bench("--seeds", "2", "--json")
    assert [request.body["seed"] for request in result.sent] == [101]
    report = json.loads(result.out)
    assert report["results"][0]["steps_changed_by_seed"] == 1
    bleu = figures(report)["bleu4"]
    assert bleu["per_seed"][0] > bleu["value"] > bleu["per_seed"][1]


def test_the_baselines(bench):
    bench.add("talk", seconds=30)
    commentary = "Tip the jug.\nPrinciple: Water flows down.\nSafety: The floor gets slippery."

    def respond(request):
        if not request.question.name:
            return completion("Tip the jug.")
        return completion(commentary) if "commentary" in request.question.name else None

    bench.server.respond = respond
    result = bench("--system", "one-call,frames=3", "--system", "one-shot")
    assert [len(request.question.images) for request in result.sent] == [3, 32]  # a still video
    assert bench.predictions("one-call_frames=3.given.seed0") == ["Tip the jug."] * 3
    written = bench.rows("one-shot.given.seed0")[0]["written"]
    assert [written["instruction"], written["principle"]["text"], written["safety"]["text"]] == [
        "Tip the jug.",
        "Water flows down.",
        "The floor gets slippery.",
    ]

    result = bench("--transcripts", "--system", "papers")
    assert "Rinse" not in json.dumps([request.body for request in result.sent])
    assert asked(result, "procedure")[0].question["instruction"] == "Hold the cup."
    assert asked(result, "notes")

    systems = ("--system", "equal-steps", "--system", "outline,rewrite=false")
    result = bench("--transcripts", "--steps", "found", *systems)
    assert (result.status, result.sent) == (0, [])
    spans = [row["prediction_span"] for row in bench.rows("equal-steps.found.seed0")]
    assert list(filter(None, spans)) == [[0, 15], [15, 30]]
    assert "bleu4" not in result.out


def test_intervals_are_over_videos_and_differences_are_paired(bench):
    for number in range(6):
        texts = [*lesson.LINES[: number % 3], *["Look at the clock."] * 3]
        bench.add(
            f"v{number}", steps=[s | {"text": t} for s, t in zip(lesson.STEPS, texts, strict=False)]
        )
    (bench.folder / "mine.toml").write_text(
        '[blind]\nextends = "papers"\nnotes = false\n[copy]\nwriter = "transcript"\n'
    )
    report = bench.report("--transcripts", "--system", "mine.toml", metrics="rouge_l")
    blind, copy = (figures(report, system=number)["rouge_l"] for number in (0, 1))
    assert (copy["resampled"], copy["n"]) == ("videos", 18)
    assert copy["interval"][0] < copy["value"] < copy["interval"][1]
    assert copy["difference"]["value"] == pytest.approx(copy["value"] - blind["value"])
    assert copy["difference"]["interval"][0] > 0
    assert report["results"][0]["changes"] == {"additions": False, "notes": False}
    few = bench.report("--transcripts", "--system", "transcript", "--limit", "9", metrics="rouge_l")
    assert figures(few)["rouge_l"]["resampled"] == "steps"


def test_expinstruct_scores_the_whole_commentary_on_each_clip(bench):
    (bench.data / "jug_step_2.mp4").write_bytes(lesson.video())
    messages = [
        {"role": "user", "content": '<video>The experiment titled "Jugs".\n- Step 1: Find a yak'},
        {"role": "assistant", "content": "<Narration>\nFill it\n<Safety>\nIt is heavy"},
    ]
    row = {"messages": messages, "videos": ["/theirs/jug_step_2.mp4"]}
    (bench.data / "test.jsonl").write_text(json.dumps(row))
    result = bench(data="data/test.jsonl")
    assert {request.question["title"] for request in result.sent} == {"Jugs"}
    assert "yak" not in json.dumps([request.body for request in result.sent])
    [row] = bench.rows()
    assert (row["step"], row["reference_span"]) == (2, [0, 6])
    assert (row["reference"], row["reference_safety"]) == (["Fill it It is heavy"], True)
    assert bench("--steps", "found", data="data/test.jsonl").status == 2


def test_the_reading_list_has_orders_in_never_spans_and_notes_beside_sources(bench):
    never = [{"start": 2, "end": 4, "text": "Stir in the sugar.", "dangerous": True}]
    bench.add("talk", never=never)
    said = lesson.TRANSCRIPT.replace("Wipe the table.", "Be careful, the jug can burn your skin.")
    (bench.data / "talk.srt").write_text(said)
    assert figures(bench.report("--transcripts"))["never_spans_with_order"]["count"] == 1
    text = bench.read("reading.txt")
    assert "DANGEROUS\n    never: Stir in the sugar.\n    action: Stir the sugar into" in text
    assert "source, The narrator at 0:04: Be careful, the jug can burn your skin." in text


def test_a_missing_scoring_model_is_named_and_the_rest_is_kept(bench, monkeypatch):
    from stepnote.errors import ModelError

    def missing(model):
        raise ModelError(f"{model} could not be downloaded.")

    monkeypatch.setattr("stepnote.hub.fetch", missing)
    bench.add("talk")
    result = bench("--transcripts", metrics="bleu4,sbert_minilm,nsp_true")
    assert result.status == 1
    assert "| bleu4 " in result.out
    assert "Not computed: sbert_minilm. sentence-transformers/all-MiniLM" in result.out
    assert "Not computed: nsp_true. google-bert" in result.out


def test_a_damaged_cache_is_named(bench):
    bench.add("talk")
    (bench.folder / "cache/evaluation").mkdir(parents=True)
    path = bench.folder / "cache/evaluation/calls.sqlite"
    path.write_text("This is no database, whatever its name says.")
    with pytest.raises(sqlite3.DatabaseError):
        sqlite3.connect(path).execute("SELECT * FROM kept")
    result = bench()
    assert result.status == 2
    assert "delete the file" in result.err


def test_bad_usage_is_refused_before_any_call(bench):
    bench.add("talk")
    causes = {
        "--system nonesuch": "no system named 'nonesuch'",
        "--system retrieval.topk=3": "unknown key retrieval.topk",
        "--system retrieval.top_k=0": "retrieval.top_k of the system",
        "--system tuning.checks=false": "unknown key tuning",
        "--system writer=one-call": "needs a prompt",
        "--system default --system default": "Two systems",
        "--system default --system retrieval.query=V+T": "image index",
        "--system equal-steps": "--steps found",
        "--limit 0": "1 or more",
        "--apart tlak": "such as talk",
        "--subset training": "Only YouCook2",
        "--metrics blue": "no metric 'blue'",
    }
    for arguments, cause in causes.items():
        result = bench(*arguments.split())
        assert (result.status, result.out, result.sent) == (2, "", []), arguments
        assert cause in result.err
