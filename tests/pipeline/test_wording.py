"""How the reader's tags turn the narrator's words into an instruction."""

import pytest

from stepnote.reader.tags import COLUMNS, Role
from tests.fakes.narrations import doubts, heard, instructions, spoken
from tests.fakes.ports import FakeChat, codes, transcript_of
from tests.fakes.reader import FakeReader


@pytest.mark.parametrize(
    ("talk", "instruction"),
    [
        ("S Okay, so now we're going to [weigh 2 g of salt.]", "Weigh 2 g of salt."),
        (
            "S Just [warm the milk,] um, you know, [over the flame.]",
            "Warm the milk over the flame.",
        ),
        ("S [Once it boils, add the rice.]", "Once it boils, add the rice."),
        ("S I'm [*pouring the milk into the pan.]", "Pour the milk into the pan."),
        ("S I've just [*shaken the tube.]", "Shake the tube."),
        ("S We [*tared the balance.]", "Tare the balance."),
        ("S Next, {^}[the mixture] is [*filtered.]", "Filter the mixture."),
        ("S {^}[The flask] is [*rinsed with water.]", "Rinse the flask with water."),
        ("S In goes {add} [a teaspoon of vanilla.]", "Add a teaspoon of vanilla."),
        ("S {make sure} [The tap is closed.]", "Make sure the tap is closed."),
        ("S I [swirl the flask with my free hand.]", "Swirl the flask with your free hand."),
        ("S I [stop when I see our mark.]", "Stop when you see your mark."),
        ("S [Add the <copper I oxide>.]", "Add the copper I oxide."),
        ("S Now {add} [NaOH to tube A.]", "Add NaOH to tube A."),
        ("S [Push, push, push, push on the chest.]", "Push, push, push, push on the chest."),
        (
            "S Now we want {put} [twenty-five centimetres cubed of the alkali in the flask.]",
            "Put 25 cm³ of the alkali in the flask.",
        ),
    ],
)
def test_an_order_is_the_kept_words_made_plain(talk, instruction):
    [step] = heard(talk).steps
    assert (step.kind, step.instruction, doubts(step)) == ("action", instruction, [])


def test_without_rewriting_no_model_words_a_narrated_step():
    chat = FakeChat()
    heard("S So now [stir in 2 g of salt.]", chat)
    assert not {"aggregate", "procedure", "subcaption"} & {asked.name for asked in chat.questions}


def test_a_sound_in_the_captions_is_not_a_word():
    said = transcript_of((0, 4, "[Music] >> Add the [dilute] dye. (laughs)"))
    assert instructions("S [Add the dilute dye.]", transcript=said) == ["Add the dilute dye."]


def test_captions_without_punctuation_are_cut_at_clauses_and_not_at_lines():
    talk = """
    O hi guys welcome back
    S so im gonna [hold the jar with a cloth]
    + and [twist the lid]
    L [dont force it]
    S then we [rinse the whole jar out under the tap with plenty of warm water]
    """
    words = " ".join(spoken(line) for line in talk.strip().splitlines()).split()
    cues = [(n / 2, n / 2 + 2.5, " ".join(words[n : n + 5])) for n in range(0, len(words), 5)]
    assert instructions(talk, transcript=transcript_of(*cues)) == [
        "Hold the jar with a cloth; twist the lid, dont force it.",
        "Rinse the whole jar out under the tap with plenty of warm water.",
    ]


def test_captions_without_punctuation_get_the_readers():
    class Punctuating(FakeReader):
        def rows(self, window):
            rows = super().rows(window)
            rows[[word == "boils" for word in window], COLUMNS["stop"]] = 0, 1, 0
            return rows

    talk = "S [once it boils add the rice]"
    assert instructions(talk, reader=Punctuating(talk)) == ["Once it boils, add the rice."]


def test_names_and_swearing_reach_no_step_note_flag_or_list():
    talk = """
    O @Priya, sit down, @dammit.
    S [Pour the @bloody <milk> in, @Priya.]
    L [Not all of it, @Tom.]
    W [Careful, @Tom, it can scald.]
    S Add ~five drops,~ @shit, ^two drops^ [of @Priya's <@bloody dye>.]
    R [It's gone @bloody blue.]
    """
    doubted = {"Pour the bloody milk in, Priya.": {Role.STEP: 0.6, Role.NOT_MEANT: 0.4}}
    chat = FakeChat()
    document = heard(talk, chat, odds=doubted, title=None)
    flags = {flag.code for step in document.steps for flag in step.flags}
    assert {"narration_quoted", "self_correction"} <= flags
    written = document.model_dump_json(exclude={"transcript"})
    written += " ".join(asked.text for asked in chat.questions)
    assert [w for w in ("Priya", "Tom", "bloody", "dammit", "shit") if w in written] == []


@pytest.mark.parametrize(
    ("talk", "instruction", "slip"),
    [
        ("S [Add] ~5 mL,~ sorry, ^0.5 mL^ [of milk.]", "Add 0.5 mL of milk.", "5 mL, sorry"),
        ("S [Add the] ~salt,~ I mean the ^sugar.^", "Add the sugar.", "salt"),
        ("S [Add] ~5 mL~ [of milk.]\nD Sorry, ^0.5 mL.^", "Add 0.5 mL of milk.", "Add 5 mL"),
        ("S In go {add} ~nine~ [eggs.]\nD ^Four,^ rather.", "Add four eggs.", "nine"),
    ],
)
def test_a_slip_gives_the_corrected_words_and_a_flag_that_quotes_it(talk, instruction, slip):
    [step] = heard(talk).steps
    assert (step.instruction, codes(step.flags)) == (instruction, ["self_correction"])
    assert slip in step.flags[0].message


def test_a_correction_reaches_back_past_another_step():
    talk = """
    S [Warm the water in the bath to] ~73 degrees.~
    S [Stand all of the tubes in the rack at the back of the bench.]
    D I swapped my digits, it's ^37 degrees.^
    """
    first, second = heard(talk).steps
    assert first.instruction == "Warm the water in the bath to 37 degrees."
    assert "37" not in second.instruction
    assert (codes(doubts(first)), doubts(second)) == (["self_correction"], [])


@pytest.mark.parametrize(
    "talk",
    [
        "S [Add] ~5 mL~ [of milk.]\nO No wait, make that 2 mL.",
        "S [Add 5 mL of milk.]\nD No wait, make that ^2 mL.^",
    ],
    ids=["only the slip", "only the fix"],
)
def test_half_a_correction_changes_no_word_and_is_flagged(talk):
    [step] = heard(talk).steps
    assert step.instruction.startswith("Add 5 mL of milk")
    [flag] = [flag for flag in step.flags if flag.code == "self_correction"]
    assert "2 mL" in flag.message and "corrected words are used" not in flag.message


@pytest.mark.parametrize(
    ("more", "instruction"),
    [
        ("D That's [about 20 mL.]", "Add the water (about 20 mL)."),
        ("D Yes, [the water.]", "Add the water."),
        ("L But [only if it has gone cold.]", "Add the water. Only if it has gone cold."),
        ("L Oh, don't [let it boil.]", "Add the water. Don't let it boil."),
        ("O Lovely.\nL [Not all of it.]", "Add the water. Not all of it."),
        ("R [It fizzes.]\nL [Not all of it.]", "Add the water. Not all of it."),
        ("R [It fizzes.]\nD That was [20 mL.]", "Add the water (20 mL)."),
    ],
)
def test_a_detail_or_a_limit_stays_with_the_order_before_it(more, instruction):
    last = "Wipe the whole bench down with a clean and dry paper towel."
    found = instructions(f"S [Add the water.]\n{more}\nS [{last}]")
    assert (found[0], found[-1]) == (instruction, last)


def test_a_limit_said_long_after_its_order_is_not_given_to_the_next():
    talk = "S [Cut the pipe.]\nO Hello.\nL [Only if it leaks.]\nS [Rinse the jar.]"
    found = instructions(talk, starts=[0, 20, 40, 44])
    assert found == ["Cut the pipe. Only if it leaks.", "Rinse the jar."]


def test_a_warning_never_loses_its_never():
    [step] = heard("S [Stir the jug.]\nW You must never [add water to it.]").steps
    assert step.safety.text == "Never add water to it."
