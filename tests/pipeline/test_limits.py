"""An order never stands unflagged without the limit that the narrator sets on it."""

import pytest

from stepnote.document import Cue
from stepnote.pipeline.english.narration import read_narration
from stepnote.pipeline.english.roles import Gist
from stepnote.pipeline.records import Span
from tests.fakes.narrations import heard, orders


@pytest.mark.parametrize(
    "limit",
    [
        "That bit's a job for a grown-up.",
        "Legally that's for a qualified fitter.",
        "I'll do that for you.",
        "That's only for when it has jammed.",
        "Steel ones only, that.",
        "Omit that if yours is new.",
        "That's a last resort.",
        "I'm assuming you've already drained it.",
        "It has to be cold before you do that.",
        "That comes later, though.",
    ],
)
def test_a_limit_that_looks_back_flags_the_order_before_it(limit):
    assert orders(f"Wipe the bench. / Cut the pipe. / {limit} / Rinse the jar.") == [
        "Wipe the bench.",
        "Rinse the jar.",
    ]


@pytest.mark.parametrize(
    "limit",
    [
        "Only a member of staff is allowed to do the next step.",
        "The next bit is for an adult.",
        "The following is for people with a steel tank.",
        "If that happens, there is a cure.",
    ],
)
def test_a_limit_that_looks_ahead_flags_the_order_after_it(limit):
    assert orders(f"Wipe the bench. / {limit} / Cut the pipe. / Rinse the jar.") == [
        "Wipe the bench.",
        "Rinse the jar.",
    ]


def test_a_limit_that_does_not_say_which_order_it_means_flags_both():
    assert orders("Cut the pipe. / Teachers only. / Light the torch. / Rinse the jar.") == [
        "Rinse the jar."
    ]


@pytest.mark.parametrize("late", ["Oh, but lift the tube first.", "Before you do that, lift it."])
def test_an_order_given_too_late_stands_and_flags_the_one_it_must_precede(late):
    [kept] = orders(f"Turn off the gas. / {late}")
    assert "lift" in kept.lower() and "gas" not in kept


def test_the_flagged_step_shows_the_limit_even_if_another_step_holds_it():
    given = [Span(start=0, end=3.8), Span(start=3.8, end=12)]
    first, _ = heard("Cut the pipe. / That's only if it leaks. / Rinse it.", steps=given).steps
    assert any("only if it leaks" in flag.message for flag in first.flags)


@pytest.mark.parametrize(
    "talk",
    [
        "It only takes a minute.",
        "The heavy ball lands first.",
        "This is how the professionals do it.",
        "You don't need an adult for this one.",
        "That's the same for an adult or a child.",
        "We are assuming that no heat is lost.",
    ],
)
def test_talk_that_only_sounds_like_a_limit_flags_nothing(talk):
    kept = orders(f"Cut the pipe. / {talk} / Push it in, pointed end first.")
    assert "Cut the pipe" in kept[0] and "Push it in" in kept[1]


def test_a_reason_that_says_who_does_the_step_is_kept():
    said = "Find an adult, because they need to pour the hot water."
    assert orders(said) == [said]


def test_a_limit_in_unlisted_words_counts_on_the_classifiers_word_and_only_nearby():
    def kept(starts):
        texts = ["Cut the pipe.", "The caretaker sees to that."]
        cues = [Cue(start=at, end=at + 2, text=t) for at, t in zip(starts, texts, strict=True)]
        return read_narration(cues, [Gist.ORDINARY, Gist.LIMITS])[0].order

    assert (kept([0, 3]), kept([0, 60])) == ("", "Cut the pipe.")


def test_an_order_for_a_case_that_a_remark_describes_is_flagged_with_it():
    steps = heard("Some of you will have too much stain. / In that case, blot it.").steps
    assert any("too much stain" in flag.message for flag in steps[-1].flags)
    assert len(orders("Check whether it leaks. / If it does, tighten the nut.")) == 2
