"""What a clause means for the orders beside it."""

import pytest

from stepnote.reader.tags import Role
from tests.fakes.narrations import doubts, heard, instructions
from tests.fakes.ports import codes


@pytest.mark.parametrize(
    ("tail", "whole"),
    [
        ("S [using the tongs.]", "Lift the lid, using the tongs."),
        ("L [not the base.]", "Lift the lid, not the base."),
    ],
)
def test_the_rest_of_an_orders_sentence_stays_in_it(tail, whole):
    assert instructions(f"S [Lift the lid,]\n{tail}") == [whole]


def test_a_limit_that_is_said_first_opens_its_own_order():
    talk = "S [Grease the tin.]\nB [Only if you have a fan oven.]\nS [Turn the dial down.]"
    assert instructions(talk) == [
        "Grease the tin.",
        "Only if you have a fan oven: turn the dial down.",
    ]


def test_a_limit_before_any_step_is_not_hung_on_the_teachers():
    first, second = heard("L [Aprons stay on throughout.]\nS! I [light the stove.]").steps
    assert (first.instruction, first.audience) == ("Aprons stay on throughout.", "everyone")
    assert (second.instruction, second.audience) == ("Light the stove.", "teacher")


def test_a_limit_after_several_orders_is_flagged_since_its_reach_is_unknown():
    limit = "L [But first the plug comes out.]"
    [one] = heard(f"S [Lift the cover.]\n{limit}").steps
    [two] = heard(f"S [Undo the nut]\n+ and [lift the cover.]\n{limit}").steps
    assert one.instruction == "Lift the cover. But first the plug comes out."
    assert (codes(doubts(one)), codes(doubts(two))) == ([], ["narration_quoted"])


@pytest.mark.parametrize(("not_meant", "flags"), [(0.05, ["narration_quoted"]), (0, [])])
def test_a_faint_doubt_counts_when_the_next_order_is_taken_back(not_meant, flags):
    talk = "S [Fold the card.]\nN Glue the flap.\nO No, forget all that."
    odds = {"Fold the card.": {Role.STEP: 1 - not_meant, Role.NOT_MEANT: not_meant}}
    [step] = heard(talk, odds=odds).steps
    assert codes(doubts(step)) == flags


def test_a_fix_with_no_slip_flags_each_order_that_it_may_be_for():
    steps = heard("S [Whisk the yolks.]\nS [Grease the tin.]\nO The ^whites,^ that is.").steps
    assert [codes(doubts(step)) for step in steps] == [["self_correction"]] * 2
    assert all("The whites, that is." in doubts(step)[0].message for step in steps)


def test_the_narrators_own_things_stay_theirs_unless_they_do_the_step():
    assert instructions("S [Bring it to my desk.]") == ["Bring it to my desk."]
    assert instructions("S I [dry my hands.]") == ["Dry your hands."]


def test_an_order_that_ends_the_advice_for_an_accident_is_no_step_for_everyone():
    talk = "S [Pour the paint.]\nW [If it splashes, tell me,]\nS [and rinse your arm.]"
    [step] = heard(talk).steps
    assert step.instruction == "Pour the paint."
    assert step.safety.text == "If it splashes, tell me, and rinse your arm."


def test_a_verb_after_a_preposition_keeps_its_ending():
    assert instructions("S [Begin by *unfolding the cloth.]") == ["Begin by unfolding the cloth."]


def test_an_elements_symbol_keeps_its_capital_inside_an_instruction():
    talk = "S [Clean the strip.]\nD [Mg ribbon.]\n+ [Do it twice.]"
    assert instructions(talk) == ["Clean the strip (Mg ribbon); do it twice."]
