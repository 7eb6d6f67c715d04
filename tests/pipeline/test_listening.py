import asyncio

import pytest

from stepnote.errors import ModelError
from stepnote.pipeline import run
from stepnote.pipeline.ports import BadReply
from tests.fakes.ports import (
    FakeChat,
    FakeFootage,
    FakeSpeech,
    codes,
    make_job,
    make_settings,
    transcript_of,
)

STRETCHES = [(2.0, 6.0), (20.0, 40.0)]
GERMAN = "Gießen Sie das Wasser langsam in den Becher und rühren Sie dann um."


def heard_with(hear=None, chat=None, **options):
    speech = FakeSpeech(hear)
    job = make_job(FakeFootage(60), chat, hearing=speech, **({"speech": STRETCHES} | options))
    return asyncio.run(run.hear(job)), speech.calls


def rows(cues):
    return [(cue.start, cue.end, cue.text) for cue in cues]


def test_without_a_voice_the_model_is_not_asked():
    heard, calls = heard_with(speech=[])
    assert (heard.transcript, heard.failed, calls) == (None, False, [])


def test_an_english_transcript_is_used_as_it_is():
    given = transcript_of((1, 3, "Stir the tea."))
    heard, calls = heard_with(transcript=given)
    assert (heard.transcript, heard.translation, calls) == (given, None, [])


def test_cues_are_in_order_in_the_videos_time_and_inside_their_stretch():
    said = {
        2: transcript_of((0.5, 30, " Fill the\npot. ")),
        20: transcript_of((1, 3, "Stir the tea."), (4, 5, "♪ ..."), (7, 6, "Pour it.")),
    }
    heard, _ = heard_with(lambda start, _: said[start])
    assert rows(heard.english) == [
        (2.5, 6, "Fill the pot."),
        (21, 23, "Stir the tea."),
        (27, 27, "Pour it."),
    ]


def test_the_longest_stretch_settles_the_language():
    _, calls = heard_with(lambda *_: transcript_of((0, 2, "Stir the tea.")))
    assert calls == [(20, None, False), (2, "en", False)]


@pytest.mark.parametrize("reported", ["de", None], ids=["named by the model", "told from the text"])
def test_foreign_speech_is_kept_and_also_translated_from_the_sound(reported):
    def hear(start, translate):
        return transcript_of((0, 3, "Pour the water." if translate else GERMAN), language=reported)

    heard, calls = heard_with(hear)
    assert heard.transcript.language == "de"
    assert [cue.text for cue in heard.transcript.cues] == [GERMAN] * 2
    assert rows(heard.english) == [(2, 5, "Pour the water."), (20, 23, "Pour the water.")]
    assert {language for _, language, translate in calls if translate} == {"de"}


def test_the_spoken_language_is_passed_on():
    _, calls = heard_with(lambda *_: transcript_of((0, 3, GERMAN)), spoken_language="nl")
    assert {language for _, language, _ in calls} == {"nl"}


def test_a_stretch_that_fails_costs_only_itself_and_is_reported():
    def hear(start, _):
        if start == 20:
            raise BadReply("status 500")
        return transcript_of((0, 2, "Fill the pot."))

    heard, calls = heard_with(hear)
    assert rows(heard.english) == [(2, 4, "Fill the pot.")]
    assert heard.failed and codes(heard.warnings) == ["narration_missed"]
    assert "20 s to 40 s" in heard.warnings[0].message
    assert len(calls) <= 5


@pytest.mark.parametrize(
    ("text", "language"),
    [("Thank you. " * 60, "en"), ("谢谢大家" * 60, "zh")],
    ids=["English", "Chinese"],
)
def test_a_looping_speech_model_gives_no_words(text, language):
    def hear(start, translate):
        return transcript_of((0, 4, "Thanks." if translate else text), language=language)

    heard, _ = heard_with(hear, speech=[(2, 6)])
    assert heard.transcript is None
    assert heard.failed and codes(heard.warnings) == ["narration_missed"]


def test_a_person_may_repeat_a_word():
    heard, _ = heard_with(lambda *_: transcript_of((0, 4, "Push, push, push, push, push.")))
    assert len(heard.english) == 2 and not heard.failed


def test_a_speech_model_that_is_gone_ends_the_run():
    def hear(*_):
        raise ModelError("The server is down.")

    with pytest.raises(ModelError, match="down"):
        heard_with(hear)


def test_with_no_sound_a_foreign_transcript_is_translated_cue_by_cue():
    given = transcript_of((1, 3, "Eins"), (4, 6, "Zwei"), (70, 72, "Drei"), language="de")
    chat = FakeChat(translate=lambda asked: {"Eins": "OK One", "Zwei": "junk"}[asked["text"]])
    heard, _ = heard_with(chat=chat, transcript=given, speech=[])
    assert heard.transcript == given
    assert rows(heard.english) == [(1, 3, "One")]
    assert heard.failed and codes(heard.warnings) == ["narration_missed"]


def test_a_trusted_translator_works_from_the_users_transcript_and_not_the_sound():
    heard, calls = heard_with(
        chat=FakeChat(translate="OK Pour the water."),
        transcript=transcript_of((1, 3, GERMAN), language="de"),
        settings=make_settings(tuning={"trust_translation": True}),
    )
    assert (rows(heard.english), calls) == ([(1, 3, "Pour the water.")], [])
