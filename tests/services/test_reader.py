"""The TagWords call, and the adapter that makes it."""

import asyncio

import grpc
import numpy as np
import pytest
from grpc import StatusCode

from stepnote.backends.reader_words import MOST_CHARACTERS, fit_words
from stepnote.errors import ModelError
from stepnote.pipeline.ports import BadReply
from stepnote.reader.card import name_of
from stepnote.reader.tags import MOST_WORDS, NEW_LINE, WIDTH
from stepnote_proto.v1.embedder_pb2 import EmbedderInfoRequest, TagWordsRequest
from stepnote_proto.v1.embedder_pb2_grpc import EmbedderStub
from stepnote_services.errors import Refusal
from tests.fakes.reader import FakeReader, reader_folder
from tests.services.harness import (
    Tagger,
    channel_to,
    embedder,
    free_port,
    in_a_loop,
    queued,
    remote_embedder,
    remote_reader,
    serving,
    until,
)

WORDS = [f"{NEW_LINE}Hello.", "Stir", "the", "crème."]


def tag(channel, *words):
    return EmbedderStub(channel).TagWords(TagWordsRequest(words=words))


async def code_of(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value.code()


@in_a_loop
async def test_the_reader_is_warmed_up_and_named_with_its_limits():
    tagger = Tagger()
    async with serving(embedder(reader=tagger)) as server, channel_to(server) as channel:
        assert len(tagger.batches) == 1
        info = await EmbedderStub(channel).Info(EmbedderInfoRequest())
    assert (info.reader.name, info.reader.dimensions) == ("tags", WIDTH)
    assert (info.limits.words, info.limits.word_characters) == (MOST_WORDS, MOST_CHARACTERS)


@in_a_loop
async def test_a_window_at_the_limits_is_read_and_one_past_them_is_refused():
    async with serving(embedder()) as server, channel_to(server) as channel:
        reply = await tag(channel, *["é" * 100] * MOST_WORDS)
        assert len(reply.odds) == MOST_WORDS * WIDTH * 4
        assert (await tag(channel)).odds == b""
        for words in (["a"] * (MOST_WORDS + 1), ["a" * 101]):
            assert await code_of(tag(channel, *words)) is StatusCode.INVALID_ARGUMENT


@in_a_loop
async def test_windows_have_a_bounded_queue_of_their_own_and_are_read_apart():
    tagger = Tagger()
    async with (
        serving(embedder(reader=tagger, queue=3)) as server,
        channel_to(server) as channel,
        remote_embedder(server.url) as vectors,
    ):
        tagger.hold()
        calls = [asyncio.ensure_future(tag(channel, word, "it.")) for word in "abc"]
        await until(lambda: queued("words") == 3)
        assert await code_of(tag(channel, "d")) is StatusCode.RESOURCE_EXHAUSTED
        assert len(await vectors.texts(["a"])) == 1
        tagger.release()
        await asyncio.gather(*calls)
    assert sorted(tagger.batches) == [[word, "it."] for word in "abc"]


@in_a_loop
async def test_a_reader_that_fails_or_gives_no_numbers_fails_only_that_call():
    tagger = Tagger()
    async with serving(embedder(reader=tagger)) as server, channel_to(server) as channel:
        assert await code_of(tag(channel, "poison")) is StatusCode.INTERNAL
        assert (await tag(channel, "Stir.")).odds
        tagger.tag = lambda words: np.full((len(words), WIDTH), np.nan)
        assert await code_of(tag(channel, "Stir.")) is StatusCode.INTERNAL


@in_a_loop
async def test_the_adapter_gives_the_readers_rows_for_words_that_it_made_to_fit():
    reader = FakeReader()
    async with serving(embedder(reader=reader)) as server, remote_reader(server.url) as remote:
        np.testing.assert_array_equal(await remote.tag(WORDS), FakeReader().rows(WORDS))
        assert remote.name == "tags" and (await remote.tag([])).shape == (0, WIDTH)
        awkward = ["a" * 500 + "?", "b\ud800", ""]
        assert len(await remote.tag(awkward)) == 3
        assert reader.windows[-1] == ["a" * 99 + "?", "b?", ""] == fit_words(awkward)
        with pytest.raises(BadReply, match="at most 120 words"):
            await remote.tag(["a"] * (MOST_WORDS + 1))


@in_a_loop
async def test_a_restart_with_another_reader_is_noticed():
    port = free_port()
    async with remote_reader(f"127.0.0.1:{port}", patience=30) as remote:
        async with serving(embedder(), port):
            first = await remote.check()
        async with serving(embedder(reader=Tagger(name="other")), port):
            with pytest.raises(ModelError, match=r"Another model.*STEPNOTE_EMBEDDER__READER"):
                await remote.tag(WORDS)
            assert await remote.check() != first and len(await remote.tag(WORDS)) == len(WORDS)


@in_a_loop
async def test_a_folder_that_the_gateway_names_must_be_the_one_that_is_served(tmp_path):
    folder = reader_folder(tmp_path / "mine")
    async with (
        serving(embedder(reader=Tagger(name=name_of(folder)))) as server,
        remote_reader(server.url, reader=str(folder)) as remote,
    ):
        await remote.check()
        reader_folder(folder, b"two")
        with pytest.raises(ModelError, match="give both the same STEPNOTE_EMBEDDER__READER"):
            await remote.check()


@pytest.mark.parametrize("which", ["every replica", "one replica"])
@in_a_loop
async def test_an_older_embedder_is_to_be_upgraded_and_still_gives_vectors(which):
    async def unknown(request, context):
        raise Refusal(StatusCode.UNIMPLEMENTED, "Method not found!")

    service = embedder()
    service.TagWords = unknown
    async with (
        serving(service) as server,
        remote_reader(server.url, patience=600) as remote,
        remote_embedder(server.url) as vectors,
    ):
        if which == "every replica":
            service._info.ClearField("reader")
        with pytest.raises(ModelError, match="older release; upgrade"):
            await (remote.check() if which == "every replica" else remote.tag(WORDS))
        assert len(await vectors.texts(["a"])) == 1


@in_a_loop
async def test_tags_of_another_layout_are_not_taken():
    tagger = Tagger()
    tagger.tag = lambda words: np.zeros((len(words), WIDTH + 1))
    async with serving(embedder(reader=tagger)) as server, remote_reader(server.url) as remote:
        with pytest.raises(ModelError, match="same version"):
            await remote.check()
