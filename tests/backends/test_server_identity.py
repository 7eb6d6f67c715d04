"""A server must hold the model that was asked for, and may restart or be full meanwhile."""

import asyncio

import pytest

from stepnote.backends.http import Server
from stepnote.errors import ModelError
from stepnote.settings.schema import Role
from tests.fakes.server import FakeServer, Response, failure


def listing(name, root=None):
    return Response({"data": [{"id": name, "root": root}]})


def run(fake, *, meanwhile=lambda: None):
    async def session():
        server = Server("vlm", Role(model="tiny", url=fake.url, patience=5))
        try:
            await server.check()
            meanwhile()
            return await server.post("/chat/completions", json={})
        finally:
            await server.close()

    return asyncio.run(session())


@pytest.fixture
def fake():
    with FakeServer() as server:
        server.listing = listing("tiny", "weights-1")
        server.reply_with(Response({"model": "tiny"}))
        yield server


@pytest.mark.parametrize("listed", [listing("tiny"), listing("tiny:latest"), failure(404)])
def test_the_right_model_or_no_list_at_all_is_accepted(fake, listed):
    fake.listing = listed
    assert run(fake) == {"model": "tiny"}


def test_a_server_that_would_answer_with_another_model_is_named_before_any_request(fake):
    fake.listing = listing("huge")
    with pytest.raises(ModelError, match=r"tiny is not on the vlm server.*huge.*VLM__MODEL"):
        run(fake)
    assert fake.requests == []


def test_a_restart_with_the_same_weights_is_waited_out(fake):
    fake.reply_with(failure(503), Response({"model": "tiny"}))
    assert run(fake) == {"model": "tiny"}


def test_a_restart_with_other_weights_under_the_same_name_ends_the_run(fake):
    fake.reply_with(failure(503), Response({"model": "tiny"}))
    with pytest.raises(ModelError, match="Other weights"):
        run(fake, meanwhile=lambda: setattr(fake, "listing", listing("tiny", "weights-2")))


def test_patience_lasts_while_a_full_server_answers_our_other_requests(fake, monkeypatch):
    statuses = iter([503] * 8)
    fake.respond = lambda r: Response({}, next(statuses, 200) if r.body.get("large") else 200)

    async def session():
        server = Server("vlm", Role(model="tiny", url=fake.url, patience=1))
        monkeypatch.setattr(asyncio, "sleep", lambda _: server.post("/chat/completions", json={}))
        try:
            return await server.post("/chat/completions", json={"large": True})
        finally:
            monkeypatch.undo()
            await server.close()

    assert asyncio.run(session()) == {} and next(statuses, None) is None
