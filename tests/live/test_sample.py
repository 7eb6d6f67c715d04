"""The demo video against vLLM: its recorded replies or, with --servers=live, real servers."""

import asyncio

import pytest
from PIL import Image

from stepnote import ModelError, annotate
from stepnote.backends.http import Server
from stepnote.backends.remote_chat import RemoteChat
from stepnote.pipeline.ports import BadReply, Message
from stepnote.settings import load_settings
from tests.sample import VIDEO, check_steps

pytestmark = pytest.mark.models


def asked(name, work, **changes):
    async def run():
        server = Server(name, getattr(load_settings(), name).model_copy(update=changes))
        try:
            return await work(RemoteChat(server))
        finally:
            await server.close()

    return asyncio.run(run())


def writing(text, images=()):
    message = Message("user", text, images)
    return lambda chat: chat.write([message], max_tokens=8, temperature=0, seed=0)


def test_the_narrated_sample_gives_its_steps_and_notes():
    check_steps(annotate(VIDEO))


def test_the_picture_alone_gives_a_flagged_step():
    # One step, since the tape cannot tell two steps' pictures apart.
    given = {"title": "Red cabbage indicator", "steps": [{"start": 5, "end": 9}]}
    [step] = annotate(VIDEO, speech=False, **given).steps
    codes = [flag.code for flag in step.flags]
    assert step.instruction and step.principle is None
    assert "picture_only" in codes and "model_failed" not in codes


def test_markers_that_begin_alike_get_probabilities():
    question = [Message("user", "Step: Boil the water.\nReply [Retrieval] or [No Retrieval].")]
    odds = asked("expstar", lambda chat: chat.choose(question, ["[Retrieval]", "[No Retrieval]"]))
    assert sum(odds) == pytest.approx(1) and all(0 < share < 1 for share in odds)


def test_a_reply_at_its_token_limit_is_not_finished():
    assert not asked("aggregator", writing("Count from one to a hundred, in words.")).finished


def test_another_model_is_an_error_that_names_it():
    with pytest.raises(ModelError, match=r"no-such-model.*STEPNOTE_AGGREGATOR__MODEL") as raised:
        asked("aggregator", writing("Hello."), model="no-such-model")
    assert not isinstance(raised.value, BadReply)


def test_a_prompt_past_the_context_costs_only_its_step():
    with pytest.raises(BadReply, match="refused the request"):
        asked("aggregator", writing("1 2 3 4 " * 40_000))


def test_more_pictures_than_the_server_takes_are_thinned():
    pictures = [Image.new("RGB", (64, 64), (6 * shade, 0, 0)) for shade in range(40)]
    assert asked("vlm", writing("Which colour is this?", pictures), max_images=40).text.strip()


def test_a_picture_for_a_model_that_reads_only_text_is_refused():
    with pytest.raises(BadReply, match="refused the request"):
        asked("aggregator", writing("Which colour is this?", [Image.new("RGB", (64, 64))]))
