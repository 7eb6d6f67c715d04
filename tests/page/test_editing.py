"""The editing functions, called in the browser."""

from pathlib import Path

import pytest

from stepnote.exports.times import clock
from tests.page import documents


@pytest.fixture(scope="module")
def page(browser, sites):
    page = browser.new_page()
    page.goto(f"{sites('embedded').url}/ui/static/expired.html")
    page.evaluate(Path(__file__).with_name("random_edits.js").read_text())
    return page


@pytest.fixture
def call(page):
    script = (
        "async ([file, name, given]) => (await import(`/ui/static/${file}.js`))[name](...given)"
    )
    return lambda file, name, *given: page.evaluate(script, [file, name, list(given)])


def test_random_edits_keep_steps_ordered_and_distinct_and_undo_restores(page):
    made = page.evaluate("[...Array(100).keys()].map(randomEdits.editAndUndo)")
    assert min(made) > 0


def test_random_merges_are_valid_and_lose_nothing_unasked(page):
    conflicts = page.evaluate("[...Array(1500).keys()].map(randomEdits.editApartAndMerge)")
    assert conflicts.count(0) > 100 and max(conflicts) > 1


@pytest.mark.parametrize(
    ("text", "wrong", "right", "corrected"),
    [
        ("Flask, flask's, FLASK, flasks", "flask", "jug", "Jug, jug's, JUG, flasks"),
        ("The café, the caf.", "caf", "cup", "The café, the cup."),
        ("Don it; don't", "don", "wear", "Wear it; don't"),
        ("Lime\nwater", "lime water", "limewater", "Limewater"),
        ("Ph and ph", "ph", "pH", "pH and pH"),
        ("CO, Co and CO₂", "CO", "NO", "NO, Co and CO₂"),
        ("5 Mg", "Mg", "mg", "5 mg"),
        ("5 g, 2.5 g, 15 g, 5.5 g", "5", "6", "6 g, 2.5 g, 15 g, 5.5 g"),
        ("Add Ca(OH)₂.", "Ca(OH)₂", "$& $1", "Add $& $1."),
        ("加入十回水，十回水变浑浊", "十回水", "石灰水", "加入石灰水，石灰水变浑浊"),
        ("点燃CO气体", "CO", "H₂", "点燃H₂气体"),
    ],
)
def test_a_term_is_corrected_as_a_whole_word(call, text, wrong, right, corrected):
    found = call("editing/terms", "correctTerm", {"title": text, "steps": []}, wrong, right)
    assert found["corrected"]["title"] == corrected


def test_a_term_is_corrected_in_the_narration_and_not_in_a_passage(call):
    sources = [{"kind": kind, "quote": "A jug."} for kind in ("narration", "passage")]
    content = documents.document()
    content["steps"][2]["safety"] = {"text": "A jug.", "sources": sources}
    found = call("editing/terms", "correctTerm", content, "jug", "pot")
    note = found["corrected"]["steps"][2]["safety"]
    assert [source["quote"] for source in note["sources"]] == ["A pot.", "A jug."]
    assert (len(found["places"]), str(found["corrected"]).count("jug")) == (8, 1)


def test_a_procedure_that_repeated_the_instruction_goes_with_it(call):
    steps = [{"id": "s1", "instruction": "Add 5 mL.", "procedure": "Add 5 mL"}]
    changed = call("editing/steps", "setInstruction", {"steps": steps}, "s1", "Add 2 mL.")
    assert changed["steps"] == [{"id": "s1", "instruction": "Add 2 mL.", "procedure": None}]


def test_corrections_to_different_lines_of_the_transcript_are_merged(call):
    base, mine, theirs = (documents.document() for _ in range(3))
    mine["transcript"]["cues"][0]["text"], mine["title"] = "Mine", "My title"
    theirs["transcript"]["cues"][1]["text"], theirs["title"] = "Theirs", "Their title"
    result = call("editing/merging", "merge", base, mine, theirs)
    assert [cue["text"] for cue in result["merged"]["transcript"]["cues"][:2]] == ["Mine", "Theirs"]
    assert [conflict["field"] for conflict in result["conflicts"]] == ["title"]


def test_times_are_written_as_in_the_exports_and_read_back(call):
    times = [0, 2.5, 3.5, 59.9996, 3599.5, 3725]
    assert [call("common/times", "clock", time) for time in times] == list(map(clock, times))
    typed = {"75": 75, "1:15,5": 75.5, "1：01：15": 3675, "1:75": None, "": None, "-1": None}
    assert {text: call("common/times", "readTime", text) for text in typed} == typed
