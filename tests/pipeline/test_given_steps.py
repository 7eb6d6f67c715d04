"""The user's steps and labels, beside the narration."""

import pytest

from stepnote.pipeline.records import Span
from tests.fakes.ports import FakeFootage, codes, document_of, make_job, transcript_of


def labelled(label, said=None):
    given = {"steps": [Span(start=0, end=10, label=label)], "title": "A lesson", "notes": False}
    transcript = said and transcript_of((1, 8, said))
    return document_of(make_job(FakeFootage(10), transcript=transcript, **given)).steps[0]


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
    [flag] = labelled(label, said).flags
    assert flag.code == "label_differs" and said in flag.message


def test_a_chapter_named_after_a_mistake_is_no_order():
    step = labelled(
        "Add the water to the acid", "A common mistake is to add the water to the acid."
    )
    assert (step.kind, codes(step.flags)) == ("observation", ["narration_quoted"])


def test_a_label_is_not_put_into_a_narrators_mouth():
    assert labelled("Do not stir the paint").instruction.startswith("The step list says")


def test_what_is_said_between_the_steps_is_not_lost_without_a_word():
    warning = "Never put your hand in the blender."
    said = transcript_of((1, 4, "Fill the jug."), (18, 21, warning), (24, 26, "Unplug the mixer."))
    steps = [Span(start=0, end=10), Span(start=40, end=50, label="Wipe the jug")]
    document = document_of(make_job(FakeFootage(50), transcript=said, steps=steps, title="Soup"))
    assert document.steps[0].safety.text == warning
    [left_out] = document.warnings
    assert left_out.code == "narration_outside_steps" and "Unplug" in left_out.message


def across_three_steps(said):
    steps = [Span(start=start, end=start + 3) for start in (0, 3, 6)]
    given = {"title": "A lesson", "notes": False, "transcript": transcript_of((0, 9, said))}
    return document_of(make_job(FakeFootage(9), steps=steps, **given)).steps


def test_a_sentence_of_orders_is_shared_among_the_steps_that_it_spans():
    steps = across_three_steps("Rinse the glass jug, fill it with water, and then close the lid.")
    assert [(step.instruction, step.flags) for step in steps] == [
        ("Rinse the glass jug.", []),
        ("Fill it with water.", []),
        ("Close the lid.", []),
    ]


@pytest.mark.parametrize(
    "said",
    [
        "If it smokes, lift the pan off, cover it with the lid, and open the window.",
        "Lift the pan off if it smokes, cover it with the lid, and open the window.",
        "Hold the flask and never shake it, tip it over the sink, or heat it up.",
    ],
)
def test_orders_under_one_condition_or_ban_stay_together(said):
    spoken = [step for step in across_three_steps(said) if "picture_only" not in codes(step.flags)]
    assert len(spoken) == 1
