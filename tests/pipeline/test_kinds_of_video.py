"""Silent videos, lectures and other languages."""

import pytest

from tests.fakes.lessons import ACID, LECTURE, LINES, SUGAR, syrup
from tests.fakes.ports import (
    FakeChat,
    FakeFootage,
    codes,
    document_of,
    make_job,
    make_settings,
    narrated_job,
    transcript_of,
)


def test_a_silent_video_is_cut_by_its_picture_says_so_and_gets_no_principle():
    chat = FakeChat(
        subcaption="OK A person is stirring sugar | sugar, spoon",
        aggregate_picture="OK Stir the sugar.",
    )
    document = document_of(make_job(FakeFootage(30, cuts=[10, 20]), chat, passages=[SUGAR]))
    assert [(step.start, step.end) for step in document.steps] == [(0, 10), (10, 20), (20, 30)]
    assert codes(document.warnings) == ["picture_only"]
    assert "sugar" in document.title.lower()
    for step in document.steps:
        assert (step.instruction, step.principle) == ("Stir the sugar.", None)
        assert "picture_only" in codes(step.flags)


def test_a_silent_step_is_given_no_word_that_was_not_seen():
    chat = FakeChat(aggregate_picture="OK Fill the cup with bleach.")
    assert "bleach" not in document_of(make_job(FakeFootage(5), chat)).model_dump_json()


def test_a_lecture_gets_topics_and_no_notes():
    cues = [(5 * i, 5 * i + 4.5, LECTURE[i % len(LECTURE)]) for i in range(24)]
    job = make_job(FakeFootage(120), transcript=transcript_of(*cues), passages=[SUGAR, *ACID])
    document = document_of(job)
    assert codes(document.warnings) == ["not_a_procedure"]
    assert document.steps and all(step.instruction for step in document.steps)
    assert {(s.kind, s.principle, s.safety) for s in document.steps} == {("topic", None, None)}


CHINESE = ["冲洗水壶。", "把糖搅入水壶。", "擦桌子。"]


def from_chinese(**options):
    english = dict(zip(CHINESE, LINES, strict=True))
    chat = FakeChat(translate=lambda asked: f"OK {english[asked['text']]}")
    return document_of(narrated_job(CHINESE, chat, spoken="zh", passages=[SUGAR], **options))


def test_steps_from_a_doubtful_translation_are_all_flagged_and_get_no_note():
    document = from_chinese()
    assert [cue.text for cue in document.transcript.cues] == CHINESE
    assert codes(document.warnings) == ["translated"]
    for step, english, original in zip(document.steps, LINES, CHINESE, strict=True):
        assert (step.instruction, step.principle, step.safety) == (english, None, None)
        assert codes(step.flags) == ["translated"] and original in step.flags[0].message


def test_steps_from_a_trusted_translation_are_like_any_others():
    document = from_chinese(settings=make_settings(tuning={"trust_translation": True}))
    assert (document.steps, document.warnings) == (document_of(syrup()).steps, [])


def test_another_language_changes_the_text_and_not_the_quotes():
    chat = FakeChat(translate=lambda asked: f"OK {asked['language']}: {asked['text']}")
    step = document_of(syrup(chat, language="fr")).steps[1]
    assert step.instruction == step.procedure == f"French: {LINES[1]}"
    assert step.principle.text == f"French: {SUGAR.text}"
    assert (step.principle.sources[0].quote, step.flags) == (SUGAR.text, [])


@pytest.mark.parametrize(
    ("reply", "instruction", "flags"),
    [
        ("OK Ajoutez 0,5 mL de lait.", "Ajoutez 0,5 mL de lait.", []),
        ("OK Ajoutez 5 mL de lait.", "Add 0.5 mL of milk.", ["untranslated"]),
        ("zebra", "Add 0.5 mL of milk.", ["model_failed"]),
    ],
)
def test_a_translation_is_used_only_if_it_keeps_the_numbers(reply, instruction, flags):
    job = narrated_job(["Add 0.5 mL of milk."], FakeChat(translate=reply), language="fr")
    [step] = document_of(job).steps
    assert (step.instruction, codes(step.flags)) == (instruction, flags)


def test_a_title_card_is_no_instruction():
    chat = FakeChat(subcaption="OK The logo is spun | logo", aggregate_picture="OK Spin the logo.")
    [step] = document_of(make_job(FakeFootage(5), chat, title="Syrup")).steps
    assert (step.kind, step.instruction) == ("observation", "The logo is spun.")


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Stirring sugar", "Stirring sugar"),
        ("Stirring the sugar for a lemon cake", "Stirring the sugar"),
        ("Quick and easy sugar stirring", "Sugar stirring"),
        ("Lemon cake", "Sugar"),
    ],
)
def test_a_derived_title_has_no_word_that_the_video_lacks(written, title):
    lines = ["Weigh the sugar.", "Stir the sugar into the jug."]
    job = narrated_job(lines, FakeChat(heading=f"OK {written}"), title=None)
    assert document_of(job).title == title
