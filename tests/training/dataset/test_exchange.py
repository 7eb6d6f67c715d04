import json
from dataclasses import replace
from pathlib import Path

import pytest

from stepnote.evaluation.data import read_dataset
from stepnote.training.dataset.store import writing
from stepnote.training.examples import Commentary
from tests.training.dataset.school import correct_safety, document_file, edit, examples, film

CLIP = "C:\\lab\\bell\\ring_step_2.mp4"


def row(*turns, **fields):
    question = '<video>A physics lesson titled "The "big" bell".\n- Step 1: Hang it'
    said = enumerate([question, *turns])
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in said]
    return {"messages": messages, "videos": [CLIP]} | fields


def judged(text, verdict):
    notes = f"{verdict}\n<Safety>\nCover your ears"
    return row(
        "<Narration>\nLift it\nRing it\n[Retrieval]", f"<paragraph>{text}</paragraph>", notes
    )


def write(*rows, name="rows.jsonl", **options):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in rows)
    Path(name).write_text("\n".join(lines), **options)
    return name


def rows_of(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


def test_a_steps_rows_become_one_example(school):
    film("bell/ring_step_2", lines=None)
    pair = row("<Narration>\nA sample\n<Safety>\nEars", rejected_response="<Narration>\nRing")
    rows = [judged("Noise harms.", "[Relevant]"), "", pair, judged("Bees hum.", "[Irrelevant]")]
    file = write(*rows, encoding="utf-16", newline="\r\n")
    assert school("import", file, "-o", "data") == school("import", file, "-o", "data") == 0
    (example,) = examples()
    assert (example.title, example.history) == ('The "big" bell', ("Hang it",))
    assert example.commentary == Commentary("Lift it. Ring it", safety="Cover your ears")
    assert example.rejected == Commentary("Ring")
    scores = {scored.passage.text: scored.is_relevant for scored in example.passages}
    assert scores == {"Noise harms.": True, "Bees hum.": False}
    assert example.clip.is_relative_to("data") and "not found" not in school.err


def test_a_clip_that_two_rows_could_mean_is_given_to_neither(school):
    film("ring_step_2", lines=None)
    rows = [row("<Narration>\nRing"), row("<Narration>\nTap", videos=["gong/ring_step_2.mp4"])]
    assert school("import", write(*rows), "-o", "data") == 0
    assert [example.clip for example in examples()] == [None, None]
    assert "Clips not found" in school.err


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ('{"messages": [', "not JSON"),
        ({"text": "Ring"}, "not one of ExpStar's rows"),
        (row("<Narration>\n\ud83d"), "not one of ExpStar's rows"),
        (json.dumps(row("<Narration>\nRing")).replace("assistant", "gpt"), "'gpt' is no role"),
        ({"gt": {}, "pred": {}}, "evaluation row"),
        (row("<Safety>\nEars"), "no <Narration>"),
        (judged("Bees hum.", ""), "not judged"),
        (row("<Narration>\nDrop it"), "two commentaries"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(school, bad, said):
    assert school("import", write(row("<Narration>\nRing"), bad), "-o", "data") == 2
    assert "line 2" in school.err and said in school.err
    assert not Path("data").exists()


def test_an_export_has_each_kind_of_row_and_comes_back_the_same(school):
    film("videos/acid"), film("exam/base")
    school.build("videos", "--held-out", "exam")
    (file,) = Path("data").glob("videos/acid*/*.steps.json")
    edit(file, correct_safety, approved_at="2026-01-05")
    school.build("videos", "--held-out", "exam")
    assert school("export", "data", "-o", "out") == 0

    turns = [
        [m["content"] for m in r["messages"][2:]] for r in rows_of("out/test-retrieval-sft.jsonl")
    ]
    assert turns[-1] == ["<Narration>\nDry it with care.\n[No Retrieval]"]
    notes = "<Principle>\nIt gives out heat.\n<Safety>\nAcid burns."
    assert [
        "<Narration>\nPour 5 mL of acid with care.\n[Retrieval]",
        "<paragraph>Acid burns: Acid burns the skin.</paragraph>",
        f"[Relevant]\n{notes}",
    ] in turns
    assert sum(turn[-1] == f"[Irrelevant]\n{notes}" for turn in turns) == 3
    (pair,) = rows_of("out/train-dpo.jsonl")
    assert pair["rejected_response"].endswith(notes) and rows_of("out/test-dpo.jsonl") == []
    cases = read_dataset(Path("out/test-plain-sft.jsonl"), videos=None, subset=None).cases
    assert [case.title for case in cases] == ["Lesson base"] * 2

    held_out = ["--held-out", "out/test-retrieval-sft.jsonl"]
    assert school("import", *Path("out").glob("train-*"), *held_out, "-o", "copy") == 0

    def kept(example):
        verdicts = sorted(scored.is_relevant for scored in example.passages)
        lost = {"id": "", "labelled_by": "", "instruction": "", "narration": ""}
        return replace(example, **lost, passages=tuple(verdicts), clip=example.clip.exists())

    assert set(map(kept, examples("copy"))) == set(map(kept, examples("data")))


def test_importing_its_own_export_leaves_a_dataset_as_it_was(school):
    film("videos/acid")
    school.build()
    before = examples()
    school("export", "data", "-o", "out")
    assert school("import", *Path("out").glob("*.jsonl"), "-o", "data") == 0
    assert "train-dpo.jsonl has no rows" in school.err
    assert examples() == before and document_file().exists()


def test_nothing_is_neither_imported_nor_exported(school):
    assert school("import", write(), "-o", "data") == 2
    assert "has no rows" in school.err and not Path("data").exists()
    with writing(Path("data")):
        assert school("export", "data", "-o", "out") == 2
    assert "no steps" in school.err and not Path("out").exists()


def test_the_authors_own_files(school, shared_data):
    folder = shared_data / "expstar-formats"
    files = [folder / f"{name}.jsonl" for name in ("plain-sft", "retrieval-sft", "dpo")]
    assert school("import", *files, "--held-out", folder / "results.jsonl", "-o", "data") == 0
    found = examples()
    assert (len(found), sum(e.is_held_out for e in found)) == (11, 3)
    assert sum(example.rejected is not None for example in found) == 3
    burning = [example for example in found if "Carbon Monoxide" in example.title]
    verdicts = [[scored.is_relevant for scored in example.passages] for example in burning]
    assert verdicts == [[True, True, False], [False], [True, False], [False], []]
    assert [example.needs_notes for example in burning] == [True] * 4 + [False]
    assert burning[0].instruction == burning[1].history[0]
    # A result's reference is imported, and never its prediction.
    assert any("Chargaff" in example.commentary.principle for example in found)
