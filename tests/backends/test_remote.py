"""The remote adapters against a fake OpenAI-compatible server."""

import asyncio
import base64
import io
import threading
import traceback
import wave

import numpy as np
import pytest
from PIL import Image

from stepnote.backends.http import Server
from stepnote.backends.remote_chat import RemoteChat
from stepnote.backends.remote_speech import RemoteSpeech
from stepnote.errors import ModelError
from stepnote.pipeline.ports import BadReply, Message, Reply
from stepnote.settings.schema import Role
from tests.fakes.server import FakeServer, Response, completion, failure, unused_url

KEY = "sk-made-up-for-tests"
QUESTION = [Message("system", "Be brief."), Message("user", "Is it?")]
YES_NO = ["Yes", "No"]
RET = ["[Retrieval]", "[No Retrieval]"]


@pytest.fixture
def server():
    with FakeServer() as fake:
        yield fake


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, noted instead of slept."""
    noted, sleep = [], asyncio.sleep

    async def note(seconds):
        noted.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    return noted


def using(url, work, **role):
    async def session():
        connection = Server("vlm", Role(**{"model": "tiny", "url": url, "api_key": KEY} | role))
        try:
            return await work(connection)
        finally:
            await connection.close()

    return asyncio.run(session())


def write(url, messages=QUESTION, **role):
    options = {"max_tokens": 7, "temperature": 0.4, "seed": 2}
    return using(url, lambda s: RemoteChat(s).write(messages, **options), **role)


def choose(url, options=YES_NO):
    return using(url, lambda s: RemoteChat(s).choose(QUESTION, options))


def hear(url, audio=None, *, language=None, translate=False):
    audio = np.zeros(32_000, np.float32) if audio is None else audio
    options = {"language": language, "translate": translate}
    return using(url, lambda s: RemoteSpeech(s).transcribe(audio, **options))


def test_a_request_is_in_openais_form(server):
    server.reply_with(completion("Oui, 是"))
    assert write(server.url) == Reply("Oui, 是", finished=True)
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.body == {
        "model": "tiny",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Is it?"},
        ],
        "max_tokens": 7,
        "temperature": 0.4,
        "seed": 2,
    }


def test_without_a_key_none_is_sent(server):
    write(server.url, api_key=None)
    assert "Authorization" not in server.requests[0].headers


def test_images_arrive_in_order(server):
    images = [Image.new("RGB", (width, 8)) for width in (16, 24)]
    write(server.url, [Message("user", "What?", images)])
    asked = server.requests[0].question
    files = [base64.b64decode(url.partition(";base64,")[2]) for url in asked.images]
    assert [Image.open(io.BytesIO(file)).size for file in files] == [(16, 8), (24, 8)]
    assert asked.text == "What?"


@pytest.mark.parametrize(
    ("reason", "finished"),
    [("stop", True), (None, True), ("length", False), ("content_filter", False), ("error", False)],
)
def test_finish_reason(server, reason, finished):
    server.reply_with(completion("Add 5", finish_reason=reason))
    assert write(server.url).finished is finished


def test_null_content_is_an_empty_reply(server):
    server.reply_with(completion(None))
    assert write(server.url).text == ""


@pytest.mark.parametrize(
    ("options", "tokens", "odds"),
    [
        (YES_NO, [{"Yes": 0.6, "No": 0.2, "Maybe": 0.2}], 0.75),
        (YES_NO, [{"No": 0.4, "Yes": 0.3, " yes": 0.2, "YES": 0.1}], 0.6),
        (YES_NO, [{"Yes": 0.5, "Not": 0.3, "Nothing": 0.2}], 1.0),
        (YES_NO, [{"**": 0.9, "Yes": 0.1}, {"No": 0.8, "Yes": 0.2}], 0.2),
        (RET, [{"[": 1.0}, {"No": 0.7, "Ret": 0.3}, {" Retrieval]": 1.0}], 0.3),
        (RET, [{"[Ret": 0.9, "[No": 0.1}, {"rieval]": 1.0}], 0.9),
        (
            ["[Relevant]", "[Irrelevant]"],
            [{"[": 1.0}, {"Ir": 0.75, "Re": 0.25}, {"relevant]": 1}],
            0.25,
        ),
    ],
    ids=["plain", "spellings", "other words", "bold", "marker", "merged bracket", "REL"],
)
def test_odds_are_read_where_the_options_first_differ(server, options, tokens, odds):
    server.reply_with(completion("".join(next(iter(row)) for row in tokens), tokens=tokens))
    assert choose(server.url, options) == pytest.approx([odds, 1 - odds])
    assert server.requests[0].body["structured_outputs"] == {"choice": options}


@pytest.mark.parametrize(
    ("options", "text", "odds"),
    [(YES_NO, "Yes.", 1), (YES_NO, " **no**, it is not", 0), (RET, "[No Retrieval]", 0)],
)
def test_without_logprobs_the_text_decides(server, options, text, odds):
    server.reply_with(completion(text))
    assert choose(server.url, options) == [odds, 1 - odds]


@pytest.mark.parametrize(
    "logprobs",
    [
        {"content": None},
        {"content": [{"token": "No", "logprob": -0.1, "top_logprobs": None}]},
        {"content": [{"token": "No", "logprob": None, "top_logprobs": []}]},
        [],
    ],
)
def test_logprobs_in_another_form_count_as_none(server, logprobs):
    server.reply_with(Response({"choices": [{"message": {"content": "No"}, "logprobs": logprobs}]}))
    assert choose(server.url) == [0, 1]


@pytest.mark.parametrize(
    "reply",
    [
        completion(""),
        completion("Nobody knows"),
        completion("Perhaps", tokens=[{"Perhaps": 0.98, "Yes": 0.02}]),
        completion("Nitrogen", tokens=[{"N": 0.9}, {"itrogen": 1.0}]),
        completion("Yesterday", tokens=[{"Yes": 0.9}, {"terday": 1.0}]),
    ],
    ids=["empty", "other word", "unlikely", "begins like no", "begins like yes"],
)
def test_a_reply_that_is_neither_option_is_no_choice(server, reply):
    server.reply_with(reply)
    with pytest.raises(BadReply):
        choose(server.url)


@pytest.mark.parametrize(("refused", "first_cost"), [("structured_outputs", 2), ("logprobs", 3)])
@pytest.mark.parametrize("status", [400, 422])
def test_refused_extras_are_dropped_and_not_sent_again(server, refused, first_cost, status):
    server.respond = lambda request: failure(status) if refused in request.body else None

    async def twice(connection):
        chat = RemoteChat(connection)
        return [await chat.choose(QUESTION, YES_NO) for _ in range(2)]

    assert using(server.url, twice) == [[1, 0], [1, 0]]
    assert len(server.requests) == first_cost + 1


def write_json(chat):
    options = {"max_tokens": 7, "temperature": 0, "seed": 2}
    return chat.write(QUESTION, **options, constraint="a+", schema={"type": "object"})


def test_a_schema_is_sent_in_openais_form_and_in_place_of_a_pattern(server):
    server.reply_with(completion("{}"))
    using(server.url, lambda s: write_json(RemoteChat(s)))
    [request] = server.requests
    assert "structured_outputs" not in request.body
    assert request.body["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": {"type": "object"}},
    }


@pytest.mark.parametrize("complaint", ["No.", "Unknown response_format.", "No json_schema here."])
def test_a_refused_schema_is_given_up_alone(server, complaint):
    server.respond = lambda request: (
        failure(400, complaint) if "response_format" in request.body else completion("{}")
    )

    async def twice(connection):
        chat = RemoteChat(connection)
        return [(await write_json(chat)).text for _ in range(2)]

    assert using(server.url, twice) == ["{}", "{}"]
    assert ["response_format" in r.body for r in server.requests] == [True, False, False]
    assert server.requests[-1].body["seed"] == 2


def test_a_prompt_that_is_refused_does_not_cost_later_ones_their_odds(server):
    server.reply_with(failure(400, "The prompt is too long."), completion("Yes"))

    async def twice(connection):
        chat = RemoteChat(connection)
        with pytest.raises(BadReply, match="too long"):
            await chat.choose(QUESTION, YES_NO)
        await chat.choose(QUESTION, YES_NO)

    using(server.url, twice)
    assert server.requests[-1].body["logprobs"] is True


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Not a vision model."}},
        {"error": "Not a vision model."},
        {"object": "error", "message": "Not a vision model."},
        {"detail": "Not a vision model."},
    ],
)
def test_a_refusal_gives_the_servers_reason(server, body):
    server.reply_with(Response(body, 400))
    with pytest.raises(BadReply, match="Not a vision model"):
        write(server.url)


@pytest.mark.parametrize("call", [write, choose, hear])
@pytest.mark.parametrize(
    ("status", "remedy"),
    [(401, "STEPNOTE_VLM__API_KEY"), (403, "STEPNOTE_VLM__API_KEY"), (404, "STEPNOTE_VLM__MODEL")],
)
def test_a_wrong_key_or_model_ends_the_run_at_once(server, call, status, remedy):
    server.reply_with(failure(status))
    with pytest.raises(ModelError, match=remedy) as caught:
        call(server.url)
    assert not isinstance(caught.value, BadReply)
    assert server.url in str(caught.value)
    assert len(server.requests) == 1


def test_a_redirect_is_not_followed(server):
    with FakeServer() as other:
        server.reply_with(failure(307, Location=f"{other.url}/chat/completions"))
        with pytest.raises(ModelError, match="STEPNOTE_VLM__URL"):
            write(server.url)
        assert other.requests == []


@pytest.mark.parametrize("status", [429, 502, 503])
def test_a_busy_server_is_given_longer_and_longer(server, status, waits):
    server.reply_with(failure(status), failure(status), completion("Done"))
    assert write(server.url).text == "Done"
    assert len(waits) == 2 and waits[0] < waits[1]


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [("20", 20, 20), ("86400", 30, 120), ("soon", 0.1, 2), ("-1", 0.1, 2), ("nan", 0.1, 2)],
)
def test_retry_after_is_heeded_within_reason(server, waits, header, least, most):
    server.reply_with(failure(429, **{"Retry-After": header}), completion("Done"))
    write(server.url)
    assert least <= waits[0] <= most


def test_a_rate_limit_that_lasts_ends_the_run_and_names_the_remedy(server):
    server.reply_with(failure(429))
    with pytest.raises(ModelError, match="STEPNOTE_VLM__CONCURRENCY") as caught:
        write(server.url)
    assert not isinstance(caught.value, BadReply)
    assert len(server.requests) <= 12


def test_a_sound_is_sent_whole_again_on_a_retry(server):
    server.reply_with(failure(503), None)
    hear(server.url)
    assert server.requests[0].body == server.requests[1].body


def test_a_server_that_is_down_ends_the_run():
    url = unused_url()
    with pytest.raises(ModelError, match="STEPNOTE_VLM__URL") as caught:
        write(url)
    assert not isinstance(caught.value, BadReply)
    assert url in str(caught.value)


def test_a_server_that_never_answers_is_given_up_on(server):
    server.respond = lambda request: server.closing.wait() and None
    with pytest.raises(ModelError, match="STEPNOTE_VLM__TIMEOUT"):
        write(server.url, timeout=0.1)


def test_a_connection_lost_in_the_middle_of_a_reply_is_retried(server):
    server.reply_with(Response(b'{"cho', headers={"Content-Length": 99}), completion("Done"))
    assert write(server.url).text == "Done"


@pytest.mark.parametrize("call", [write, choose, hear])
@pytest.mark.parametrize(
    "response",
    [
        failure(500),
        Response(b"<html>Sign in</html>"),
        Response(b"\xff\xfe\x00"),
        Response(b""),
        Response([]),
        Response({"choices": []}),
        Response({"error": {"message": "Overloaded"}}),
    ],
    ids=["500", "html", "binary", "empty", "list", "no choices", "error with 200"],
)
def test_a_useless_answer_costs_only_its_request(server, call, response):
    server.reply_with(response)
    with pytest.raises(BadReply, match="vlm server"):
        call(server.url)


@pytest.mark.parametrize("status", [200, 400, 401, 404, 429, 500])
@pytest.mark.parametrize("padding", [0, 185], ids=["short", "key where it is clipped"])
def test_the_key_is_never_shown_even_if_the_server_echoes_it(server, status, padding, caplog):
    caplog.set_level("DEBUG")
    server.reply_with(failure(status, f"{'x' * padding} {KEY} is wrong"))
    with pytest.raises(ModelError) as caught:
        write(server.url)
    assert KEY[:10] not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_no_more_requests_are_in_flight_than_allowed(server):
    pair, lock = threading.Barrier(2, timeout=30), threading.Lock()
    in_flight = [0]

    def in_pairs(request):
        with lock:
            in_flight.append(in_flight[-1] + 1)
        pair.wait()
        server.closing.wait(0.05)  # a chance for a third to arrive
        with lock:
            in_flight.append(in_flight[-1] - 1)

    async def six(connection):
        await asyncio.gather(*(RemoteChat(connection).choose(QUESTION, YES_NO) for _ in range(6)))

    server.respond = in_pairs
    using(server.url, six, concurrency=2)
    assert max(in_flight) == 2


def test_speech_goes_as_a_wav_file_and_returns_as_cues(server):
    server.segments = [(0, 1.5, " Füllen Sie."), (1.5, 2, " Rühren.")]
    heard = hear(server.url, np.array([0, 0.5, -1, 3], np.float32), language="de")
    assert [(c.start, c.end, c.text) for c in heard.cues] == [
        (0, 1.5, "Füllen Sie."),
        (1.5, 2, "Rühren."),
    ]
    [request] = server.requests
    assert request.path == "/v1/audio/transcriptions"
    assert (request.body["model"], request.body["language"]) == ("tiny", "de")
    with wave.open(io.BytesIO(request.body["file"])) as file:
        assert (file.getnchannels(), file.getframerate()) == (1, 16_000)
        assert np.frombuffer(file.readframes(9), "<i2").tolist() == [0, 16383, -32767, 32767]


def test_translation_has_its_own_route_which_takes_no_language(server):
    hear(server.url, language="de", translate=True)
    assert server.requests[0].path == "/v1/audio/translations"
    assert "language" not in server.requests[0].body


def test_text_without_segments_spans_the_sound(server):
    server.reply_with(Response({"text": "Stir."}))
    assert [(c.start, c.end, c.text) for c in hear(server.url).cues] == [(0, 2, "Stir.")]


def test_a_segment_that_starts_just_before_the_sound_is_not_lost(server):
    server.segments = [(-0.02, 1, "Stir.")]
    assert [(c.start, c.text) for c in hear(server.url).cues] == [(0, "Stir.")]
