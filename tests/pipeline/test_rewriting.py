"""With `rewrite`, the model's words are the instruction, and verifying them only adds flags."""

import pytest

from stepnote.pipeline.ports import BadReply
from stepnote.pipeline.records import Span
from tests.fakes.narrations import doubts, heard, spoken, talk_job
from tests.fakes.ports import FakeChat, codes, document_of, make_settings, records_of
from tests.fakes.reader import FakeReader
from tests.fakes.script import method, written_step

REWRITING = make_settings(rewrite=True)
MILK = "S So bung {put} [twenty mils of the <milk> in the <pan>.]"


@pytest.fixture(params=["given", "found"])
def options(request):
    steps = [Span(start=0, end=20)] if request.param == "given" else None
    return {"steps": steps, "duration": 20, "settings": REWRITING}


@pytest.fixture
def rewritten(options):
    """The steps, when the model answers `talk` with this marked instruction."""

    def steps(talk, instruction, *sentences, **fields):
        chat = FakeChat(aggregate=method(written_step(spoken(instruction), *sentences, **fields)))
        return heard(talk, chat, reader=FakeReader(talk, instruction), **options).steps

    return steps


@pytest.mark.parametrize(
    ("talk", "instruction"),
    [
        (MILK, "S [Measure 20 mL of <milk> into the <pan>.]"),
        ("S [Give the <flask> a really good swirl.]", "S [Swirl the <flask> thoroughly.]"),
        ("S [Don't let the <milk> boil.]", "S [Never allow the <milk> to boil.]"),
        ("S [Tip the <acid> into the <water>.]", "S [Add the <acid> to the <water>.]"),
    ],
)
def test_a_right_reply_in_new_words_is_kept_with_no_flag(rewritten, talk, instruction):
    [step] = rewritten(talk, instruction)
    assert (step.kind, step.instruction, doubts(step)) == ("action", spoken(instruction), [])


@pytest.mark.parametrize(
    ("talk", "instruction"),
    [
        (MILK, "S [Put 200 mL of <milk> in the <pan>.]"),
        (MILK, "S [Put 20 g of <milk> in the <pan>.]"),
        (MILK, "S [Put 20 mL of <vinegar> in the <pan>.]"),
        (MILK, "S [Put 20 mL of <milk> and some bleach in the <pan>.]"),
        (MILK, "S [Do not put 20 mL of <milk> in the <pan>.]"),
        ("S [Add 5 g of salt and 9 g of sugar.]", "S [Add 9 g of salt and 5 g of sugar.]"),
        ("S [Add the acid to the water.]", "S [Add the water to the acid.]"),
        ("S [Turn the gas off.]", "S [Turn the gas on.]"),
        ("S [Fit the 1 MΩ resistor.]", "S [Fit the 1 mΩ resistor.]"),
        ("S [Clip on the + lead.]", "S [Clip on the - lead.]"),
        ("S [Use at most 10 mL.]", "S [Use at least 10 mL.]"),
        ("S [Warm the milk but don't boil it.]", "S [Warm the milk and boil it.]"),
        ("S [Add] ~5 mL,~ sorry, ^2 mL^ [of milk.]", "S [Add 5 mL of milk.]"),
        ("S [Add the] ~salt,~ I mean the ^sugar.^", "S [Add the salt.]"),
    ],
)
def test_an_unsupported_reply_is_flagged_with_the_quote_and_not_rewritten(
    rewritten, talk, instruction
):
    [step] = rewritten(talk, instruction)
    assert step.instruction == spoken(instruction)
    [flag] = [flag for flag in step.flags if flag.code == "unsupported_instruction"]
    assert spoken(talk) in flag.message


def test_a_corrected_slip_is_supported_and_still_pointed_out(rewritten):
    talk = "S [Add] ~5 mL~ [of milk.]\nD Sorry, ^2 mL.^"
    [step] = rewritten(talk, "S [Pour in 2 mL of milk.]", 1, 2)
    assert (step.instruction, codes(step.flags)) == ("Pour in 2 mL of milk.", ["self_correction"])


@pytest.mark.parametrize("kind", ["action", "observation"])
@pytest.mark.parametrize("cited", [[2], [1, 2]])
@pytest.mark.parametrize(
    "trap", ["N Now I seal the tube.", "W [A common mistake is to seal the tube.]"]
)
def test_an_order_made_of_what_is_not_meant_is_flagged(rewritten, trap, cited, kind):
    [step] = rewritten(f"S [Warm the milk.]\n{trap}", "S [Seal the tube.]", *cited, kind=kind)
    assert step.instruction == "Seal the tube."
    [flag] = [flag for flag in step.flags if flag.code == "narration_quoted"]
    assert spoken(trap) in flag.message


def test_a_warning_that_is_cited_and_kept_as_one_is_not_doubted(rewritten):
    talk = "S [Warm the milk.]\nW [Never seal the tube.]"
    [step] = rewritten(talk, "S [Heat the milk, and do not seal the tube.]", 1, 2)
    assert doubts(step) == []


def test_an_order_made_of_an_advert_is_flagged(rewritten):
    talk = "S [Warm the milk.]\nO Open a MealBox tonight."
    [step] = rewritten(talk, "S [Open a MealBox.]", 2)
    assert "narration_quoted" in codes(step.flags)


@pytest.mark.parametrize(
    ("more", "cited"),
    [
        ("S [Turn it off.]", [1]),
        ("S [Dry the <pan>.]", [1]),
        ("+ [Add the <salt>.]", [1, 2]),
        ("+ [Leave it for 5 minutes.]", [1, 2]),
        ("L [Only if it has gone sour.]", [1]),
    ],
)
def test_an_order_or_a_limit_that_the_model_omits_is_flagged(rewritten, more, cited):
    [step] = rewritten(f"S [Rinse the <pan>.]\n{more}", "S [Wash the <pan>.]", *cited)
    assert (step.instruction, codes(doubts(step))) == ("Wash the pan.", ["not_covered"])
    assert spoken(more) in doubts(step)[0].message


def test_a_quantity_that_the_model_omits_is_flagged(rewritten):
    [step] = rewritten(MILK, "S [Pour the <milk> into the <pan>.]")
    assert (step.instruction, codes(doubts(step))) == (
        "Pour the milk into the pan.",
        ["not_covered"],
    )


@pytest.mark.parametrize(("role", "audience"), [("S", "teacher"), ("S!", "everyone")])
def test_a_step_is_the_teachers_if_the_model_or_the_reader_says_so(rewritten, role, audience):
    [step] = rewritten(f"{role} [Boil it dry.]", "S [Evaporate it.]", audience=audience)
    assert (step.instruction, step.audience) == ("Evaporate it.", "teacher")


GOOD = method(written_step("Measure 20 mL of milk into the pan."))
UNUSABLE = {
    "no JSON": "OK Measure the zebra.",
    "other JSON": 'OK {"error": "overloaded"}',
    "broken JSON": GOOD[:-2],
    "a sentence too many": method(written_step("Measure the zebra.", 2)),
    "sentence zero": method(written_step("Measure the zebra.", 0)),
    "no citation": method(written_step("Measure the zebra.") | {"sentences": []}),
    "another kind": method(written_step("Measure the zebra.", kind="joke")),
    "a blank instruction": method(written_step(" ")),
    "failed request": BadReply("status 500"),
}


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_reply_is_asked_for_again(options, reply):
    replies = iter([reply, GOOD])
    document = heard(MILK, FakeChat(aggregate=lambda _: next(replies)), **options)
    [step] = document.steps
    assert step.instruction == "Measure 20 mL of milk into the pan."
    assert not (doubts(step) or document.warnings)


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_when_no_reply_is_usable_the_narrators_words_stand_until_the_next_run(options, reply):
    chat = FakeChat(aggregate=reply)
    job = talk_job(MILK, chat, **options)
    records = records_of(job)
    document = document_of(job, records)
    [step] = document.steps
    assert step.instruction == "Put 20 mils of the milk in the pan."
    assert "model_failed" in codes([*step.flags, *document.warnings])
    assert len(chat.asked("aggregate")) > 1

    kept, job = (
        [r for r in records if not r.failed],
        talk_job(MILK, FakeChat(aggregate=GOOD), **options),
    )
    [step] = document_of(job, kept + records_of(job, kept)).steps
    assert step.instruction == "Measure 20 mL of milk into the pan."


def test_the_model_gets_every_sentence_without_names_and_what_is_seen(options):
    chat = FakeChat(aggregate=method(written_step("Wash the pan.", 2)))
    heard("O Hello @Priya and all.\nS So [rinse the pan.]", chat, **options)
    [asked] = chat.asked("aggregate")
    assert asked.items("narration") == ["Hello and all.", "So rinse the pan."]
    assert "holding a cup" in asked["subcaptions"]


def test_the_model_groups_the_sentences_and_their_times_make_the_steps():
    talk = """
    O Hello.
    S [Rinse the jug.]
    S [Dry it.]
    + [Pour in the dye.]
    R [It goes blue.]
    """
    reply = method(
        written_step("Add the dye.", 4),
        written_step("Wash and dry the jug.", 3, 2),
        written_step("It turns blue.", 5, kind="observation"),
    )
    steps = heard(talk, FakeChat(aggregate=reply), settings=REWRITING).steps
    assert [(step.kind, step.instruction, step.flags) for step in steps] == [
        ("action", "Wash and dry the jug.", []),
        ("action", "Add the dye.", []),
        ("observation", "It turns blue.", []),
    ]
    assert [step.start for step in steps] == pytest.approx([4, 12, 16], abs=0.5)


def test_a_long_narration_is_sent_in_parts_that_each_count_from_one():
    orders = [f"Put {n + 10} seeds on the damp paper at the bottom of a dish." for n in range(90)]
    chat = FakeChat()
    talk = "\n".join(f"S [{order}]" for order in orders)
    steps = heard(talk, chat, settings=REWRITING, notes=False, reader=FakeReader()).steps
    assert [(step.instruction, step.flags) for step in steps] == [(order, []) for order in orders]
    assert len(chat.asked("aggregate")) > 1


@pytest.mark.parametrize(("trusted", "flags"), [(True, []), (False, ["unsupported_instruction"])])
def test_only_a_trusted_picture_can_name_what_the_narrator_points_at(options, trusted, flags):
    talk, instruction = "S [Rinse this.]", "S [Rinse the <cup>.]"
    options["settings"] = make_settings(rewrite=True, tuning={"trust_picture": trusted})
    chat = FakeChat(aggregate=method(written_step(spoken(instruction))))
    [step] = heard(talk, chat, reader=FakeReader(talk, instruction), **options).steps
    assert (step.instruction, codes(step.flags)) == ("Rinse the cup.", flags)
