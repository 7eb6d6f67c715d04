import asyncio
import io

import grpc
import numpy as np
import pytest
from grpc import StatusCode
from PIL import Image

from stepnote_proto.v1.embedder_pb2 import (
    EmbedderInfoRequest,
    EmbedFramesRequest,
    EmbedTextsRequest,
)
from stepnote_proto.v1.embedder_pb2_grpc import EmbedderStub
from stepnote_services.limits import LIMITS
from tests.services.harness import (
    Encoder,
    channel_to,
    colour_vectors,
    embedder,
    health_of,
    in_a_loop,
    metric,
    queued,
    serving,
    until,
    word_vectors,
)


def embed(channel, *texts, **options):
    return EmbedderStub(channel).EmbedTexts(EmbedTextsRequest(texts=texts), **options)


def embed_frames(channel, *jpegs):
    return EmbedderStub(channel).EmbedFrames(EmbedFramesRequest(jpegs=jpegs))


def picture(colour="red", size=(64, 48), kind="JPEG"):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, kind)
    return file.getvalue()


async def vectors(call):
    reply = await call
    return np.frombuffer(reply.vectors, "<f4").reshape(-1, reply.model.dimensions)


async def keep_busy(words, channel):
    words.hold()
    call = embed(channel, "first")
    await until(lambda: words.batches)
    return call


@in_a_loop
async def test_callers_who_wait_share_one_batch_and_each_gets_its_own_vectors():
    words = Encoder()
    asked = [[f"caller{caller} text{n}" for n in range(caller + 1)] for caller in range(6)]
    async with serving(embedder(words)) as server, channel_to(server) as channel:
        await keep_busy(words, channel)
        calls = [embed(channel, *texts) for texts in asked]
        await until(lambda: queued() == 7)
        words.release()
        for texts, call in zip(asked, calls, strict=True):
            np.testing.assert_array_equal(await vectors(call), word_vectors(texts))
    assert [len(batch) for batch in words.batches] == [1, 21]


@in_a_loop
async def test_a_batch_is_bounded_by_cost_and_a_long_call_holds_up_no_short_one():
    words = Encoder()
    long = [f"text{n} " * 200 for n in range(100)]
    async with serving(embedder(words)) as server, channel_to(server) as channel:
        await keep_busy(words, channel)
        long_call = embed(channel, *long)
        await until(lambda: queued() == 2)
        short_call = embed(channel, *["short"] * 100)
        await until(lambda: queued() == 3)
        words.release()
        np.testing.assert_array_equal(await vectors(long_call), word_vectors(long))
        await short_call
    assert len(words.batches[1]) < 20
    assert words.batches[2].count("short") == 100


@in_a_loop
async def test_a_full_queue_refuses_at_once_and_takes_calls_again_later():
    words = Encoder()
    async with serving(embedder(words, queue=2)) as server, channel_to(server) as channel:
        accepted = [await keep_busy(words, channel), embed(channel, "second")]
        await until(lambda: queued() == 2)
        assert await embed(channel, "third").code() == StatusCode.RESOURCE_EXHAUSTED
        assert await embed_frames(channel, picture()).code() == StatusCode.OK
        assert await health_of(server) == "SERVING"
        words.release()
        await asyncio.gather(*accepted)
        assert await embed(channel, "fourth").code() == StatusCode.OK


@in_a_loop
async def test_cancelled_and_expired_calls_are_never_computed():
    words = Encoder()
    dropped = metric("stepnote_queue_dropped_total", queue="texts")
    async with serving(embedder(words)) as server, channel_to(server) as channel:
        await keep_busy(words, channel)
        cancelled, kept = embed(channel, "cancelled"), embed(channel, "kept")
        await until(lambda: queued() == 3)
        cancelled.cancel()
        assert await embed(channel, "late", timeout=0.5).code() == StatusCode.DEADLINE_EXCEEDED
        await until(lambda: queued() == 2)
        words.release()
        await kept
    assert words.batches == [["first"], ["kept"]]
    assert metric("stepnote_queue_dropped_total", queue="texts") == dropped + 2


@in_a_loop
async def test_a_text_that_breaks_the_model_fails_only_its_own_call():
    words = Encoder()
    async with serving(embedder(words)) as server, channel_to(server) as channel:
        await keep_busy(words, channel)
        before, bad, after = (embed(channel, text) for text in ("before", "poison", "after"))
        await until(lambda: queued() == 4)
        words.release()
        assert (await bad.code(), await bad.details()) == (StatusCode.INTERNAL, "the model choked")
        np.testing.assert_array_equal(await vectors(before), word_vectors(["before"]))
        np.testing.assert_array_equal(await vectors(after), word_vectors(["after"]))


@in_a_loop
async def test_a_bad_frame_fails_only_its_own_call():
    frames = Encoder("pixels", colour_vectors)
    wide = picture(size=(LIMITS.frame_side + 1, 8))
    faults = [b"", b"not a picture", picture(size=(400, 400))[:-900], picture(kind="PNG"), wide]
    async with serving(embedder(frames=frames)) as server, channel_to(server) as channel:
        frames.hold()
        first = embed_frames(channel, picture())
        await until(lambda: frames.batches)
        bad = [embed_frames(channel, picture(), fault) for fault in faults]
        good = embed_frames(channel, picture("blue"))
        await until(lambda: queued("frames") == len(faults) + 2)
        frames.release()
        assert {await call.code() for call in bad} == {StatusCode.INVALID_ARGUMENT}
        assert [(await vectors(call)).argmax() for call in (first, good)] == [0, 2]


@in_a_loop
async def test_a_request_past_the_stated_limits_is_refused():
    async with serving(embedder()) as server, channel_to(server) as channel:
        limits = (await EmbedderStub(channel).Info(EmbedderInfoRequest())).limits
        for extra, code in enumerate([StatusCode.OK, StatusCode.INVALID_ARGUMENT]):
            calls = [
                embed(channel, *["a"] * (limits.texts + extra)),
                embed(channel, "é" * (limits.text_characters + extra)),
                embed_frames(channel, *[picture()] * (limits.frames + extra)),
            ]
            assert [await call.code() for call in calls] == [code] * 3
        too_big = embed_frames(channel, bytes(limits.message_bytes))
        assert await too_big.code() == StatusCode.RESOURCE_EXHAUSTED


@in_a_loop
async def test_a_vector_that_is_not_finite_is_never_sent():
    broken = Encoder(vectors=lambda texts: word_vectors(texts) * np.nan)
    async with serving(embedder(broken)) as server, channel_to(server) as channel:
        with pytest.raises(grpc.aio.AioRpcError, match="not finite"):
            await embed(channel, "anything")


@in_a_loop
async def test_it_is_not_serving_until_its_models_have_run_once():
    words = Encoder()
    words.hold()
    async with serving(embedder(words), loaded=False) as server, channel_to(server) as channel:
        loading = asyncio.create_task(server.load())
        await until(lambda: words.batches)
        assert await health_of(server) == "NOT_SERVING"
        assert await embed(channel, "early").code() == StatusCode.UNAVAILABLE
        words.release()
        await loading
        assert await health_of(server) == await health_of(server, "stepnote.v1.Embedder")
        assert await health_of(server) == "SERVING"


@in_a_loop
async def test_a_drain_finishes_accepted_calls_and_takes_no_more():
    words = Encoder()
    async with serving(embedder(words)) as server, channel_to(server) as channel:
        accepted = [await keep_busy(words, channel), embed(channel, "waiting")]
        await until(lambda: queued() == 2)
        draining = asyncio.create_task(server.drain(600))
        assert await health_of(server) == "NOT_SERVING"
        assert await embed(channel, "late").code() == StatusCode.UNAVAILABLE
        words.release()
        assert [await call.code() for call in accepted] == [StatusCode.OK] * 2
        await draining


@in_a_loop
async def test_a_drain_does_not_wait_for_ever_on_a_stuck_model():
    words = Encoder()
    async with serving(embedder(words)) as server, channel_to(server) as channel:
        stuck = await keep_busy(words, channel)
        await server.drain(0.1)
        assert await stuck.code() in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)
        words.release()
