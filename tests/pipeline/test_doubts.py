"""What is flagged in the narrator's own words, and what is not."""

import pytest

from stepnote.reader.tags import COLUMNS, Role
from tests.fakes.narrations import doubts, heard, instructions
from tests.fakes.ports import codes
from tests.fakes.reader import FakeReader


@pytest.mark.parametrize(
    "trap", ["N Pour the water on the fire.", "W [A common mistake is to pour water on the fire.]"]
)
def test_what_is_not_meant_is_no_order(trap):
    assert instructions(f"O Here is the wrong way.\n{trap}\nS Instead, [close the lid.]") == [
        "Close the lid."
    ]


@pytest.mark.parametrize("step_odds", [0.6, 0.45])
def test_a_doubted_step_is_a_proposed_instruction_whose_flag_holds_the_quote(step_odds):
    talk = "S [Wipe the bench.]\n+ So then you [seal the tube.]\nO We lost one like that."
    odds = {"So then you seal the tube.": {Role.STEP: step_odds, Role.NOT_MEANT: 1 - step_odds}}
    sure, doubted = heard(talk, odds=odds).steps
    assert (sure.instruction, sure.flags) == ("Wipe the bench.", [])
    assert (doubted.kind, doubted.instruction) == ("action", "Seal the tube.")
    [flag] = doubts(doubted)
    assert flag.code == "narration_quoted"
    assert "So then you seal the tube. We lost one like that." in flag.message


def test_a_faint_doubt_raises_no_flag():
    odds = {"Fold the card.": {Role.STEP: 0.99, Role.NOT_MEANT: 0.01}}
    assert heard("S [Fold the card.]", odds=odds).steps[0].flags == []


def test_an_order_that_may_have_lost_its_not_is_flagged():
    class Wavering(FakeReader):
        def rows(self, window):
            rows = super().rows(window)
            rows[[word == "not" for word in window], COLUMNS["kept"]] = 0.55, 0.45
            return rows

    talk = "S Try not to [shake the jar.]"
    [step] = heard(talk, reader=Wavering(talk)).steps
    assert codes(step.flags) == ["narration_quoted"] and "not to shake" in step.flags[0].message


def test_a_quantity_that_is_left_out_of_its_order_is_flagged_where_it_was_said():
    talk = "S [Rinse the jug.]\nS [Pour the milk,] all 250 mL, [into the pan.]"
    first, second = heard(talk).steps
    assert (first.flags, codes(second.flags)) == ([], ["not_covered"])
    assert "0:04" in second.flags[0].message and "250 mL" in second.flags[0].message


def test_a_quantity_in_what_may_be_a_step_is_flagged():
    odds = {"That was 25 mL of vinegar.": {Role.CHATTER: 0.55, Role.STEP: 0.45}}
    [step] = heard("S [Rinse the jug.]\nO That was 25 mL of vinegar.", odds=odds).steps
    assert codes(step.flags) == ["not_covered"] and "25 mL of vinegar" in step.flags[0].message


def test_a_hazardous_substance_that_is_left_out_of_its_order_is_flagged():
    [step] = heard("S [Pour it in,] the sulfuric acid that is.").steps
    assert "not_covered" in codes(step.flags)


@pytest.mark.parametrize(
    "other",
    [
        "O My aunt had 20 litres of it.",
        "N Tip in 500 mL at once.",
        "E You'll need [20 mL of <milk>.]",
        "W [Never touch the rim.]",
    ],
)
def test_what_is_no_part_of_the_method_or_has_reached_the_document_is_not_flagged(other):
    assert heard(f"S [Rinse the jug.]\n{other}").steps[0].flags == []


@pytest.mark.parametrize(
    ("talk", "word"),
    [
        ("S Or [use a saucepan.]", "Or"),
        ("S You could [freeze the dough.]", "could"),
        ("S Instead of [*browning the beef.]", "Instead"),
    ],
)
def test_a_choice_that_is_worded_as_an_order_is_flagged(talk, word):
    [flag] = doubts(heard(talk).steps[0])
    assert flag.code == "narration_quoted" and f'"{word}" is left out' in flag.message


@pytest.mark.parametrize(
    ("talk", "written"),
    [
        ("S [Some <salt>.]", [("Add some salt.", ["narration_quoted"])]),
        ("S [Two spoons of <salt>.]", [("Add two spoons of salt.", [])]),
        ("S [A little more.]", []),
    ],
)
def test_a_guessed_verb_needs_a_thing_and_is_flagged_unless_that_is_measured(talk, written):
    class Guessing(FakeReader):
        def rows(self, window):
            rows = super().rows(window)
            rows[:, COLUMNS["insert"]] = 0.7, 0, 0.3, 0, 0, 0, 0, 0
            return rows

    talk = f"S [Stir the soup.]\n{talk}"
    _, *steps = heard(talk, reader=Guessing(talk), starts=[0, 30]).steps
    assert [(step.instruction, codes(doubts(step))) for step in steps] == written
