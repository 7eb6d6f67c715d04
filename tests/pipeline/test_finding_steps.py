"""Which clauses make a step, and where it begins and ends."""

import random
from itertools import pairwise

import pytest

from tests.fakes.lessons import LECTURE
from tests.fakes.narrations import doubts, heard, instructions
from tests.fakes.ports import FakeChat, codes, make_settings

THINGS = [
    "jug",
    "pan",
    "cup",
    "bowl",
    "plate",
    "spoon",
    "fork",
    "tray",
    "dish",
    "lid",
    "jar",
    "tin",
]


def test_actions_done_together_share_a_step_and_others_do_not():
    talk = """
    S [Push the long bolt through the hole in the bracket]
    + and [tighten it.]
    S Next, [wipe the whole of the frame down with a clean dry cloth.]
    """
    assert instructions(talk) == [
        "Push the long bolt through the hole in the bracket; tighten it.",
        "Wipe the whole of the frame down with a clean dry cloth.",
    ]


def test_actions_far_apart_in_time_never_share_a_step():
    talk = "S [Rinse the jug.]\n+ [Dry it.]"
    assert instructions(talk, starts=[0, 120]) == ["Rinse the jug.", "Dry it."]


@pytest.mark.parametrize("count", [4, 12])
def test_nothing_is_cut_after_a_third_order(count):
    found = instructions("\n".join(f"+ [Rinse the {thing}.]" for thing in THINGS[:count]))
    orders = [order for step in found for order in step.lower().rstrip(".").split("; ")]
    assert orders == [f"rinse the {thing}" for thing in THINGS[:count]]
    assert count < 12 or len(found) > 1


def test_greetings_stories_and_adverts_are_gaps():
    talk = """
    O Hello everyone, my uncle was a baker.
    S [Sieve the flour.]
    O This video is sponsored by MealBox.
    O Open the box and cook dinner.
    S [Crack the eggs into a bowl.]
    O Like and subscribe.
    """
    document = heard(talk, starts=[0, 10, 14, 60, 64, 68], duration=75)
    first, second = document.steps
    assert (first.instruction, second.instruction) == (
        "Sieve the flour.",
        "Crack the eggs into a bowl.",
    )
    assert 3.6 <= first.start <= 10 and 13.6 <= first.end <= 60
    assert 63.6 <= second.start <= 64
    assert not (first.flags or second.flags or document.warnings)


def test_a_step_lasts_through_the_silence_in_which_it_is_done():
    first, second = heard("S [Sieve the flour.]\nS [Crack the eggs.]", starts=[0, 18]).steps
    assert first.end == second.start and 17 <= second.start <= 18


def test_a_result_is_an_observation_and_its_reason_a_note():
    talk = """
    S [Add the iodine.]
    R And look, [the mixture turns dark blue.]
    Y [This is because the potato contains starch.]
    """
    order, result = heard(talk).steps
    assert (order.kind, result.kind) == ("action", "observation")
    assert (result.instruction, doubts(result)) == ("The mixture turns dark blue.", [])
    assert result.principle.text == "This is because the potato contains starch."


@pytest.mark.parametrize("trust_picture", [False, True])
def test_no_step_is_guessed_from_the_picture_during_a_wait(trust_picture):
    chat = FakeChat()
    settings = make_settings(rewrite=False, tuning={"trust_picture": trust_picture})
    talk = "S [Leave the jug for one minute.]\nS [Rinse the jug.]"
    steps = heard(talk, chat, starts=[1, 80], cuts=[30, 55], settings=settings).steps
    assert [step.instruction for step in steps] == ["Leave the jug for 1 minute.", "Rinse the jug."]
    assert not chat.asked("subcaption")


def test_a_long_take_of_one_action_gives_no_second_step():
    talk = "S [Knead the dough.]\nS [Rinse the jug.]"
    assert instructions(talk, starts=[1, 200]) == ["Knead the dough.", "Rinse the jug."]


def test_what_is_only_shown_in_a_long_silence_is_a_flagged_guess():
    steps = heard("S [Decorate the jug.]\nS [Rinse the jug.]", starts=[1, 80], cuts=[30]).steps
    assert [codes(step.flags) for step in steps] == [[], ["picture_only"], []]


def test_in_a_well_narrated_video_a_busy_silence_is_reported_and_not_guessed_at():
    talk = "\n".join(f"S [Rinse the {thing}.]" for thing in THINGS[:8])
    document = heard(talk, starts=[*range(0, 28, 4), 120], cuts=[50, 70, 90])
    assert not any(step.flags for step in document.steps)
    assert codes(document.warnings) == ["unnarrated"]


def test_a_demonstration_with_much_talk_is_still_a_procedure():
    orders = ["S [Pour 10 mL of milk into the water.]", "S [Stir it with the glass rod.]"]
    document = heard("\n".join([*(f"Y [{line}]" for line in LECTURE), *orders]))
    assert document.warnings == [] and document.steps[-1].kind == "action"


def test_a_narration_longer_than_the_reader_takes_at_once_loses_and_repeats_no_order():
    orders = [f"Put {n + 10} seeds on the wet paper in the dish." for n in range(30)]
    found = instructions("\n".join(f"S So now [{order}]" for order in orders), notes=False)
    assert " ".join(found).replace("; put", ". Put") == " ".join(orders)


@pytest.mark.parametrize("seed", range(40))
def test_steps_are_ordered_and_inside_the_video_and_no_order_is_lost(seed):
    chance = random.Random(seed)
    others = ["O Hello again.", "D [About 5 mL.]", "L [Only if it is dry.]", "R [It turns blue.]"]
    others += ["W [Never lick it.]", "N Smash it.", "Y [Heat helps.]"]
    things = chance.sample(THINGS, chance.randint(1, len(THINGS)))
    lines = []
    for thing in things:
        lines += chance.sample(others, chance.randint(0, 2))
        lines.append(f"{chance.choice(['S', '+', 'S!'])} Now [rinse the {thing}.]")
    starts = [0]
    for _ in lines[1:]:
        starts.append(starts[-1] + chance.choice([0, 0.01, 2, 4, 4, 30]))
    duration = starts[-1] + chance.choice([4, 60])
    talk = "\n".join(lines)
    steps = heard(talk, starts=starts, duration=duration, notes=False).steps
    assert all(0 <= step.start < step.end <= duration for step in steps)
    assert all(earlier.end <= later.start for earlier, later in pairwise(steps))
    text = " ".join(step.instruction for step in steps).lower()
    places = [text.index(f"rinse the {thing}") for thing in things]
    assert places == sorted(places) and text.count("rinse") == len(things)
    assert "smash" not in text and "hello" not in text
