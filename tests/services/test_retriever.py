import asyncio
import dataclasses
import itertools

import numpy as np
import pytest
from grpc import StatusCode
from PIL import Image

from stepnote import InputError, ModelError
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.library import Library
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.query import Query
from stepnote_proto.v1 import retriever_pb2
from stepnote_proto.v1.retriever_pb2 import SearchRequest
from stepnote_proto.v1.retriever_pb2_grpc import RetrieverStub
from stepnote_services.limits import LIMITS
from tests.services.harness import (
    Colours,
    Encoder,
    build_base,
    channel_to,
    in_a_loop,
    metric,
    queued,
    remote_retriever,
    retriever,
    serving,
    until,
)

LITMUS = [
    {"text": "Litmus turns red in an acid.", "kind": "principle", "keywords": ["litmus + acid"]},
    {"text": "Litmus turns blue in an alkali.", "url": "https://example.org/é", "credit": "Us"},
    {"text": "Keep the green dye off your skin.", "kind": "safety"},
    {"text": "Red and green light make yellow."},
    {"text": "Red, red and blue paint make purple."},
]


def frames(*colours):
    return [Image.new("RGB", (64, 48), colour) for colour in colours]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def litmus(tmp_path):
    return build_base(tmp_path / "litmus", LITMUS, image_text=Colours())


async def titles(remote):
    return [hit.passage.title for hit in await remote.search(Query("wear goggles"), 1)]


def test_the_contract_carries_every_field_of_a_passage_and_a_query():
    assert set(retriever_pb2.Passage.DESCRIPTOR.fields_by_name) == set(Passage.model_fields)
    asked = {field.name.replace("frames", "jpegs") for field in dataclasses.fields(Query)}
    assert asked <= set(SearchRequest.DESCRIPTOR.fields_by_name)


@in_a_loop
async def test_every_query_gives_what_a_search_in_process_gives(cache, litmus):
    library = Library([KnowledgeBase.open(litmus)], Encoder(), Colours())
    service = retriever(cache, image_text=Colours(), shared=[litmus])
    modes, rankings = ("text", "V", "V+T", "V+T+P", "fusion"), set()
    async with serving(service) as server, remote_retriever(server.url, model="colours") as remote:
        for mode, kind in itertools.product(modes, (None, "principle", "safety")):
            query = Query("an alkali", mode, kind, "green", "blue " * 9, frames("#f00", "#906"))
            hits = await remote.search(query, 5)
            assert hits == library.search(query, 5)
            rankings.add(tuple(hit.passage.id for hit in hits if kind is None))
    assert len(rankings - {()}) >= 4  # or a mode could be lost on the way unnoticed


@in_a_loop
async def test_a_steps_frames_are_encoded_once_though_steps_run_side_by_side(cache, litmus):
    colours = Colours()
    steps = [frames("red", "pink"), frames("blue", "navy")]
    service = retriever(cache, image_text=colours, shared=[litmus])
    async with serving(service) as server, remote_retriever(server.url) as remote:
        colours.seen.clear()
        for kind, step in itertools.product(("principle", "safety"), steps):
            await remote.search(Query(f"{kind} of litmus", "V", kind, frames=step), 1)
    assert len(colours.seen) == 4


@in_a_loop
async def test_frames_of_any_size_and_number_fit_one_message(cache, litmus):
    colours, random = Colours(), np.random.default_rng(0)
    noise = [Image.fromarray(random.integers(0, 256, (360, 640, 3), np.uint8)) for _ in range(40)]
    query = Query("🧪" * 9000, "V+T+P", None, "🧪" * 9000, "🧪" * 9000, noise)
    service = retriever(cache, image_text=colours, shared=[litmus])
    async with serving(service) as server, remote_retriever(server.url) as remote:
        colours.seen.clear()
        assert len(await remote.search(query, 10**6)) == len(LITMUS)
    assert len(colours.seen) == LIMITS.frames
    assert min(frame.width for frame in colours.seen) >= 224


@in_a_loop
async def test_a_request_searches_the_shared_bases_and_only_the_named_ones_it_names(
    cache, tmp_path
):
    north, south, everyone = (
        build_base(tmp_path / name, [f"Wear goggles, says {name}."])
        for name in ("north", "south", "everyone")
    )
    service = retriever(cache, shared=[everyone], named={"north": north, "south": south})
    async with (
        serving(service) as server,
        remote_retriever(server.url) as stranger,
        remote_retriever(server.url, ["north", "north"], starter=True) as member,
        remote_retriever(server.url, ["north", "west"], patience=600) as mistaken,
    ):
        assert await titles(stranger) == ["everyone"]
        assert (await stranger.describe()).endswith("it searches everyone (1 passages)")
        *own, _from_the_starter = await titles(member)
        assert own == ["north", "everyone"]
        assert "starter" in await member.describe() and "south" not in await member.describe()
        with pytest.raises(InputError, match="'west'") as caught:
            await mistaken.check()
        assert "south" not in str(caught.value) and str(tmp_path) not in str(caught.value)


@in_a_loop
async def test_a_base_rebuilt_in_place_is_served_and_an_unusable_rebuild_is_not(cache, tmp_path):
    def rebuild(title, encoder=None):
        return build_base(tmp_path / "rules", [{"title": title, "text": "Wear goggles."}], encoder)

    service = retriever(cache, shared=[rebuild("First")])
    async with serving(service) as server, remote_retriever(server.url) as remote:
        first = await remote.check()
        rebuild("Second")
        assert await titles(remote) == ["Second"]
        second = await remote.check()
        rebuild("Foreign", Encoder("other"))
        assert await titles(remote) == ["Second"] and await remote.check() == second != first
        assert metric("stepnote_base_stale", base="rules") == 1
        rebuild("Third")
        assert await titles(remote) == ["Third"]
        assert metric("stepnote_base_stale", base="rules") == 0


@pytest.mark.parametrize(
    "encoders", [{"words": Encoder("other")}, {"image_text": Colours("other")}]
)
def test_an_index_from_another_encoder_is_refused(cache, litmus, encoders):
    with pytest.raises(InputError, match="not other"):
        retriever(cache, named={"litmus": litmus}, **encoders)


@in_a_loop
async def test_the_image_model_stays_unloaded_until_a_base_needs_it(cache, tmp_path):
    colours, query = Colours(), Query("litmus", "V", frames=frames("blue"))
    service = retriever(cache, image_text=colours, shared=[build_base(tmp_path / "kb", LITMUS)])
    async with serving(service) as server, remote_retriever(server.url, model="colours") as remote:
        assert await remote.search(dataclasses.replace(query, mode="fusion"), 1)
        with pytest.raises(ModelError, match=f"{server.url}.*needs a knowledge base with an image"):
            await remote.search(query, 1)
        assert colours.seen == []
        build_base(tmp_path / "kb", LITMUS, image_text=Colours())
        await remote.check()
        assert "alkali" in (await remote.search(query, 1))[0].passage.text


@pytest.mark.parametrize(
    ("wanted", "variable"),
    [({"text_model": "other"}, "EMBEDDER__MODEL"), ({"model": "other"}, "RETRIEVER__MODEL")],
)
@in_a_loop
async def test_a_gateway_that_wants_another_model_is_told(cache, wanted, variable):
    async with (
        serving(retriever(cache)) as server,
        remote_retriever(server.url, **wanted) as remote,
    ):
        with pytest.raises(ModelError, match=f"{server.url}.*STEPNOTE_{variable}"):
            await remote.check()


@in_a_loop
async def test_malformed_searches_are_refused(cache):
    faults = [{"mode": 99}, {"kind": 99}, {"top_k": 10**6}, {"jpegs": [b"x"]}, {"text": "a" * 5000}]
    async with serving(retriever(cache)) as server, channel_to(server) as channel:
        search = RetrieverStub(channel).Search
        for fault in faults:
            assert await search(SearchRequest(**fault)).code() == StatusCode.INVALID_ARGUMENT
        assert len((await search(SearchRequest(text="acid", top_k=2))).hits) == 2


@in_a_loop
async def test_its_queue_is_bounded_and_drops_a_cancelled_search(cache):
    words = Encoder()
    async with (
        serving(retriever(cache, words=words, queue=2)) as server,
        remote_retriever(server.url) as remote,
    ):
        words.hold()
        first = asyncio.create_task(remote.search(Query("first"), 1))
        await until(lambda: words.batches)
        second = asyncio.create_task(remote.search(Query("second"), 1))
        await until(lambda: queued("searches") == 2)
        with pytest.raises(ModelError, match="queue is full"):
            await remote.search(Query("third"), 1)
        second.cancel()
        await until(lambda: queued("searches") == 1)
        words.release()
        await first
    assert words.batches == [["first"]]
