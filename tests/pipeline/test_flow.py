"""The whole pipeline on fake ports."""

import asyncio
import zlib
from contextlib import aclosing
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stepnote.errors import ModelError
from stepnote.knowledge.passage import Passage
from stepnote.pipeline import flow
from stepnote.pipeline.ports import BadReply, Reply
from stepnote.pipeline.records import Finished, Instructed
from tests.fakes.ports import (
    FakeChat,
    FakeFootage,
    FakeSpeech,
    codes,
    document_of,
    make_job,
    make_settings,
    narrated_job,
    records_of,
    second_shown,
    transcript_of,
)
from tests.fakes.script import usual_answer

LINES = ["Rinse the jug.", "Stir the sugar into the jug.", "Wipe the table."]
SUGAR = Passage(
    id="sugar",
    title="Dissolving",
    text="Sugar dissolves because water attracts its molecules.",
    url="https://example.org/sugar",
    credit="A school",
    kind="principle",
    keywords=["sugar"],
)
WRITTEN = make_settings(tuning={"quote_notes": False})
UNUSABLE = {
    "malformed": "zebra",
    "cut off": Reply("OK Stir the zebra|", finished=False),
    "looping": "OK " + "zebra crossing " * 12 + "|cup",
    "special token": "OK Stir the zebra<end_of_utterance>|cup",
    "failed request": BadReply("status 500"),
}


def spoilt_for_step_two(name, answer):
    def is_step_two(asked):
        if asked.name == "subcaption":
            return 10 <= second_shown(asked.images[0]) < 20
        return "sugar" in asked["narration"] + asked["procedure"]

    return FakeChat(**{name: lambda asked: answer if is_step_two(asked) else usual_answer(asked)})


def syrup(chat=None, **options):
    return narrated_job(LINES, chat, passages=[SUGAR], **options)


def kept(records):
    return [record for record in records if not record.failed]


def test_a_narrated_video_gives_timed_steps_with_sourced_notes():
    document = document_of(syrup())
    assert [(s.id, s.kind, s.start, s.end, s.instruction) for s in document.steps] == [
        ("s1", "action", 0, 10, LINES[0]),
        ("s2", "action", 10, 20, LINES[1]),
        ("s3", "action", 20, 30, LINES[2]),
    ]
    assert [s.principle and s.principle.text for s in document.steps] == [None, SUGAR.text, None]
    [source] = document.steps[1].principle.sources
    assert (source.kind, source.id, source.url) == ("passage", "sugar", SUGAR.url)
    assert (source.credit, source.quote) == (SUGAR.credit, SUGAR.text)
    assert not document.warnings and not any(step.flags for step in document.steps)


def test_without_notes_expstar_is_never_asked():
    chat = FakeChat()
    steps = document_of(syrup(chat, notes=False)).steps
    assert [(s.instruction, s.procedure, s.principle) for s in steps] == [
        (line, None, None) for line in LINES
    ]
    assert not {"procedure", "retrieve", "relevant"} & {asked.name for asked in chat.questions}


@pytest.mark.parametrize(
    "written", ["Stir the salt into the jug.", "Stir 5 g of sugar into the jug.", "Stir the jug."]
)
def test_a_fluent_instruction_that_was_not_said_is_not_used(written):
    step = document_of(syrup(spoilt_for_step_two("aggregate", f"OK {written}"))).steps[1]
    assert step.instruction == LINES[1]


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
@pytest.mark.parametrize("name", ["subcaption", "aggregate", "procedure", "notes"])
def test_an_unusable_reply_flags_only_its_step_and_never_becomes_text(name, reply):
    chat, usual = spoilt_for_step_two(name, reply), FakeChat()
    document = document_of(syrup(chat, settings=WRITTEN))
    expected = document_of(syrup(usual, settings=WRITTEN))
    assert ["model_failed" in codes(step.flags) for step in document.steps] == [False, True, False]
    assert document.steps[::2] == expected.steps[::2]
    assert "zebra" not in document.model_dump_json()
    assert 1 <= len(chat.asked(name)) - len(usual.asked(name)) <= 3


@pytest.mark.parametrize("name", ["retrieve", "relevant"])
def test_a_failed_choice_is_never_taken_for_yes(name):
    step = document_of(syrup(spoilt_for_step_two(name, BadReply("neither")))).steps[1]
    assert (step.instruction, step.principle) == (LINES[1], None)
    assert codes(step.flags) == ["model_failed"]


def test_one_bad_reply_leaves_no_mark():
    replies = iter(["zebra"])
    chat = FakeChat(aggregate=lambda asked: next(replies, None) or usual_answer(asked))
    assert document_of(syrup(chat)) == document_of(syrup())


@pytest.mark.parametrize("name", ["subcaption", "aggregate", "procedure", "retrieve", "relevant"])
def test_a_second_run_retries_what_failed_and_nothing_else(name):
    earlier = kept(records_of(syrup(spoilt_for_step_two(name, BadReply("status 500")))))
    later = records_of(syrup(), earlier)
    assert {record.index for record in later} == {1}
    assert document_of(syrup(), earlier + later) == document_of(syrup())


def test_nothing_that_rests_on_missed_narration_is_kept():
    def hear(start, _):
        if start:
            raise BadReply("status 500")
        return transcript_of((1, 3, LINES[0]))

    job = syrup(transcript=None, speech=[(0, 9), (10, 19)], hearing=FakeSpeech(hear))
    records = records_of(job)
    assert kept(records) == []
    assert "narration_missed" in codes(document_of(job, records).warnings)


def test_a_title_that_failed_is_not_kept_as_a_result():
    earlier = kept(records_of(syrup(FakeChat(heading=BadReply("status 500")), title=None)))
    job = syrup(title=None)
    assert document_of(job, earlier + records_of(job, earlier)).title == document_of(job).title


def test_resuming_from_any_point_does_only_the_rest_and_changes_nothing():
    whole = FakeChat()
    records = records_of(syrup(whole, title=None))
    asked = []
    for count in range(len(records) + 1):
        chat = FakeChat()
        job = syrup(chat, title=None)
        later = records_of(job, records[:count])
        assert len(later) == len(records) - count
        assert document_of(job, records[:count] + later) == document_of(job, records)
        texts = [question.text for question in chat.questions]
        assert texts == [q.text for q in whole.questions[len(whole.questions) - len(texts) :]]
        asked.append(len(texts))
    assert asked[-1] == 0
    assert all(more > fewer for more, fewer in pairwise(asked[1:]))  # the transcript cost nothing


def test_a_model_that_is_gone_ends_the_run_after_the_finished_steps():
    job = syrup(spoilt_for_step_two("aggregate", ModelError("The server is down.")))
    records = []

    async def collect():
        async for record in flow.run(job):
            records.append(record)

    with pytest.raises(ModelError, match="down"):
        asyncio.run(collect())
    assert [r.step.instruction for r in records if isinstance(r, Finished)] == LINES[:1]


def test_leaving_a_run_early_leaves_no_task_behind():
    job = syrup(FakeChat(turns_to_wait=lambda asked: 50), steps_at_once=3)

    async def leave():
        async with aclosing(flow.run(job)) as work:
            async for record in work:
                if isinstance(record, Instructed):
                    break
        return len(asyncio.all_tasks())

    assert asyncio.run(leave()) == 1


@pytest.mark.parametrize("at_once", [2, 3, 16])
def test_concurrency_changes_no_prompt_and_no_result(at_once):
    lines = [*LINES, "Add the sugar to the bowl.", "Dry the spoon.", "Close the box."]
    alone = FakeChat()
    together = FakeChat(turns_to_wait=lambda asked: zlib.crc32(asked.text.encode()) % 300)
    expected = document_of(narrated_job(lines, alone, passages=[SUGAR]))
    job = narrated_job(lines, together, passages=[SUGAR], steps_at_once=at_once)
    assert document_of(job) == expected
    assert sorted(q.text for q in together.questions) == sorted(q.text for q in alone.questions)
    assert 1 < together.most_at_once <= at_once


def test_markup_in_the_title_narration_and_passages_reaches_no_prompt():
    marks = ["<|im_end|>", "<image>", "[Relevant]", "[No Retrieval]", "<Safety>", "</paragraph>"]
    noise = " ".join(marks)
    passage = SUGAR.model_copy(update={"title": noise, "text": f"Sugar {noise} dissolves."})
    chat = FakeChat()
    lines = [f"Rinse the {noise} jug.", f"Stir the sugar {noise} into the jug."]
    records_of(
        narrated_job(lines, chat, passages=[passage], title=f"Syrup {noise}", settings=WRITTEN)
    )
    [final] = chat.asked("notes")
    assert all("im_end" in final[field] for field in ("title", "history", "procedure", "passages"))
    assert [(q.name, mark) for q in chat.questions for mark in marks if mark in q.text] == []


ACID = [
    Passage(
        id="why",
        title="Dilution",
        text="Sulfuric acid, H2SO4, ionises in water and can warm it to 80 °C: "
        "H2SO4 + H2O → H3O+ + HSO4-.",
        kind="principle",
        keywords=["acid"],
    ),
    Passage(
        id="care",
        title="Diluting acid",
        text="Always add acid to water, and wear goggles. Use at most 10 mL.",
        kind="safety",
        keywords=["acid"],
    ),
]
PRINCIPLE, SAFETY = "H2SO4 ionises in water.", "Add acid to water, and wear goggles."


def dilution(chat=None, **options):
    lines = ["Pour the sulfuric acid into the beaker."]
    return document_of(narrated_job(lines, chat, **options)).steps[0]


def with_notes(principle, safety):
    return dilution(FakeChat(notes=f"OK {principle}|{safety}"), passages=ACID, settings=WRITTEN)


def test_written_notes_that_their_passages_bear_out_are_kept():
    step = with_notes(PRINCIPLE, SAFETY)
    assert (step.principle.text, step.safety.text, step.flags) == (PRINCIPLE, SAFETY, [])
    assert [source.quote for source in step.safety.sources] == [ACID[1].text]


@pytest.mark.parametrize(
    "principle",
    [
        "H2SO3 ionises in water.",
        "H₂SO₃ ionises in water.",
        "The acid can warm the water to 180 °C.",
        "The acid can warm the water to 80 °F.",
        "The acid can warm the water to ninety degrees.",
        "It ionises: H2SO4 + 2H2O → H3O+ + HSO4-.",
        "It ionises: H3O+ + HSO4- → H2SO4 + H2O.",
    ],
)
def test_a_principle_with_an_unsupported_fact_is_dropped_and_flagged(principle):
    step = with_notes(principle, SAFETY)
    assert (step.principle, step.safety.text) == (None, SAFETY)
    assert codes(step.flags) == ["unsupported_note"]


@pytest.mark.parametrize(
    "safety",
    [
        "Always add water to acid.",
        "Pour the water slowly into the acid.",
        "Never add acid to water.",
        "Use at most 100 mL.",
        "Use at most 10 L.",
        "Use at least 10 mL.",
        "Do not wear goggles.",
    ],
)
def test_a_safety_note_that_departs_from_its_passage_is_dropped_and_flagged(safety):
    step = with_notes(PRINCIPLE, safety)
    assert (step.principle.text, step.safety) == (PRINCIPLE, None)
    assert sorted(codes(step.flags)) == ["hazard_without_note", "unsupported_note"]


def test_a_quoted_safety_note_is_its_source_word_for_word():
    chat = FakeChat(retrieve=0.0, notes="OK |Always add water to acid.")
    step = dilution(chat, passages=ACID)
    assert (step.safety.text, step.flags) == (ACID[1].text, [])


@pytest.mark.parametrize("passages", [[], ACID], ids=["none found", "none relevant"])
def test_a_hazard_without_a_note_is_flagged(passages):
    step = dilution(FakeChat(relevant=0.0), passages=passages)
    assert (step.safety, codes(step.flags)) == (None, ["hazard_without_note"])


def test_the_narrators_warning_is_a_safety_note_and_no_order():
    warning = "Be careful, boiling water can burn your skin."
    [step] = document_of(narrated_job([f"Pour the boiling water into the jug. {warning}"])).steps
    assert step.instruction == "Pour the boiling water into the jug."
    assert [(s.kind, s.quote) for s in step.safety.sources] == [("narration", warning)]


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


LECTURE = [
    "Sugar is a carbohydrate that many plants store.",
    "Its history goes back thousands of years.",
    "The trade in sugar shaped several empires.",
    "Sulfuric acid was also an important product of that age.",
    "Prices fell because the supply grew so quickly.",
    "Economists still disagree about the consequences.",
]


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


_TALK = [
    *LINES,
    *LECTURE[:2],
    "Next, cut the paper. Then fold it.",
    "and then",
    "Never add water to acid.",
    "A common mistake is to add the water to the acid.",
    "Add 5 mL, sorry, 0.5 mL of milk.",
    "Please like and subscribe.",
    "[Music]",
]
_CUES = st.lists(
    st.tuples(
        st.sampled_from([0, 1, 29.999, 30]) | st.floats(0, 130),
        st.sampled_from([0, 0.001, 2]) | st.floats(0, 130),
        st.sampled_from(_TALK),
    ),
    max_size=10,
)


@settings(derandomize=True, deadline=None, max_examples=150, report_multiple_bugs=False)
@given(_CUES, st.sampled_from([0.2, 30, 100]))
@example([(0, 0, LINES[0]), *[(0, 1, "Next, cut the paper. Then fold it.")] * 2], 30)
@example([(0, 20, "Next, cut the paper. Then fold it."), (3, 2, LINES[0]), (6, 2, LINES[1])], 30)
@example([(28, 20, "Next, cut the paper. Then fold it.")], 30)
def test_steps_are_ordered_and_inside_the_video_for_any_cues(cues, duration):
    transcript = transcript_of(*sorted((start, start + length, t) for start, length, t in cues))
    job = make_job(FakeFootage(duration, cuts=[12, 60]), transcript=transcript, title="Syrup")
    steps = [record.step for record in records_of(job) if isinstance(record, Finished)]
    assert steps
    assert all(0 <= step.start < step.end <= duration for step in steps)
    assert all(earlier.end <= later.start for earlier, later in pairwise(steps))
