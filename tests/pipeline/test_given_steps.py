"""The user's steps and labels, beside the narration."""

import pytest

from stepnote.pipeline.records import Span
from tests.fakes.narrations import heard, spoken
from tests.fakes.ports import FakeFootage, codes, document_of, make_job, transcript_of
from tests.fakes.reader import FakeReader


def labelled(label, said=None, marked=""):
    given = {"steps": [Span(start=0, end=10, label=label)], "title": "A lesson", "notes": False}
    transcript = said and transcript_of((1, 8, said))
    job = make_job(FakeFootage(10), transcript=transcript, reader=FakeReader(marked), **given)
    return document_of(job).steps[0]


@pytest.mark.parametrize(
    ("label", "said", "instruction"),
    [
        ("Rinse the flask", None, "Rinse the flask."),
        ("Rinse the flask", "Rinse the flask with water.", "Rinse the flask with water."),
        ("Rinse the conical flask", "Rinse the comical flask.", "Rinse the conical flask."),
        ("Lift the lid", "Unplug the mixer. Lift the lid.", "Unplug the mixer; lift the lid."),
    ],
)
def test_a_label_and_the_narration_make_one_instruction(label, said, instruction):
    step = labelled(label, said)
    assert (step.instruction, step.flags) == (instruction, [])


@pytest.mark.parametrize(
    ("label", "said"),
    [
        ("Add 5 mL of water", "Add 50 mL of water."),
        ("Add the water to the acid", "Add the acid to the water."),
    ],
)
def test_a_label_that_the_narrator_contradicts_is_flagged(label, said):
    flag = labelled(label, said).flags[0]
    assert flag.code == "label_differs" and said in flag.message


@pytest.mark.parametrize(
    "said",
    ["W [A common mistake is to add the water to the acid.]", "N So I add the water to the acid."],
)
def test_a_chapter_named_after_a_mistake_is_flagged(said):
    step = labelled("Add the water to the acid", spoken(said), said)
    assert "narration_quoted" in codes(step.flags)


def test_a_label_is_not_put_into_a_narrators_mouth():
    step = labelled("Do not stir the paint")
    assert "Do not stir the paint" in step.instruction and "narrator" not in step.model_dump_json()


def test_what_is_said_between_the_steps_is_not_lost_without_a_word():
    warning = "Never put your hand in the blender."
    said = transcript_of((1, 4, "Fill the jug."), (18, 21, warning), (24, 26, "Unplug the mixer."))
    steps = [Span(start=0, end=10), Span(start=40, end=50, label="Wipe the jug")]
    document = document_of(make_job(FakeFootage(50), transcript=said, steps=steps, title="Soup"))
    assert document.steps[0].safety.text == warning
    [left_out] = document.warnings
    assert left_out.code == "narration_outside_steps" and "Unplug" in left_out.message


def test_a_sentence_of_orders_is_shared_among_the_steps_that_it_spans():
    talk = "S [Rinse the glass jug,]\n+ [fill it with water,]\n+ and then [close the lid.]"
    said = transcript_of((0, 9, " ".join(map(spoken, talk.splitlines()))))
    steps = [Span(start=start, end=start + 3) for start in (0, 3, 6)]
    assert [(s.instruction, s.flags) for s in heard(talk, steps=steps, transcript=said).steps] == [
        ("Rinse the glass jug.", []),
        ("Fill it with water.", []),
        ("Close the lid.", []),
    ]


def test_a_limit_stays_with_its_order_though_it_is_said_in_the_next_step():
    talk = "S [Cut the pipe.]\nL [Only if it leaks.]\nS [Rinse the jar.]"
    steps = heard(talk, steps=[Span(start=0, end=3.8), Span(start=3.8, end=12)]).steps
    assert [s.instruction for s in steps] == ["Cut the pipe. Only if it leaks.", "Rinse the jar."]


def test_a_given_step_that_shows_only_a_mistake_orders_nothing():
    [step] = heard("N Pour it all in at once.", steps=[Span(start=0, end=4)]).steps
    assert step.kind == "observation" and "Pour" not in step.instruction
    assert codes(step.flags) == ["narration_quoted"] and "Pour it all" in step.flags[0].message


def test_the_audience_of_a_given_step_is_kept():
    steps = [Span(start=0, end=4, audience="teacher")]
    assert heard("S [Fold the card.]", steps=steps).steps[0].audience == "teacher"
