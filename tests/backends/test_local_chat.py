"""A model with random weights writes noise, so any form in its reply is the guide's."""

import asyncio
import json
import re
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

import stepnote
from stepnote.backends.chat_format import ChatFormat
from stepnote.backends.local_chat import LocalChat
from stepnote.backends.worker import Worker
from stepnote.errors import ModelError
from stepnote.pipeline.ports import Message, Reply
from tests.backends.tiny import tiny_model

QUESTION = [Message("system", "Be brief."), Message("user", "What next?")]
PATTERN = r"(Add|Stir) [1-9][0-9]? (mL|°C|克) \.( Wait)?"
SCHEMA = {
    "type": "object",
    "properties": {
        "verb": {"enum": ["add", "stir"]},
        "note": {"type": "string", "maxLength": 5},
        "checks": {"type": "array", "items": {"type": "boolean"}, "maxItems": 2},
    },
    "required": ["verb", "note", "checks"],
    "additionalProperties": False,
}
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def save(folder, family="qwen3", template=TEMPLATE):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast

    pieces = ByteLevelBPETokenizer()
    text = ['Add 5 mL. Stir and wait. {"verb": "add", "checks": [true, false]}'] * 2
    pieces.train_from_iterator(text, 300, show_progress=False, special_tokens=["<|end|>"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<|end|>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    # As in Qwen, some rows belong to no token.
    tiny_model(family, vocab_size=384, head_dim=16).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=["qwen3", "olmo2"], ids=["onnx", "transformers"])
def chat(request, tmp_path_factory):
    cache, worker = tmp_path_factory.mktemp("cache"), Worker()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stepnote.backends.conversion.cache_folder", lambda: cache)
        patch.setattr("stepnote.backends.local_chat.best_device", lambda: "cpu")
        chat = LocalChat(save(tmp_path_factory.mktemp("m"), request.param), worker, quantise=True)
        chat.prepare()
        assert any(cache.rglob("model.onnx")) == (request.param == "qwen3")
        yield chat
    worker.close()


def write(chat, seed=0, max_tokens=100, **form):
    options = {"max_tokens": max_tokens, "temperature": 0.7 if seed else 0, "seed": seed}
    return asyncio.run(chat.write(QUESTION, **options, **form))


@pytest.mark.parametrize("seed", range(4))
def test_a_reply_matches_its_pattern(chat, seed):
    reply = write(chat, seed, constraint=PATTERN)
    assert reply.finished and re.fullmatch(PATTERN, reply.text)
    assert not re.fullmatch(PATTERN, write(chat, seed, max_tokens=20).text)


@pytest.mark.parametrize("seed", range(4))
def test_a_reply_fits_its_schema_even_beside_a_pattern(chat, seed):
    reply = write(chat, seed, schema=SCHEMA, constraint=PATTERN)
    found = json.loads(reply.text)
    assert reply.finished and list(found) == SCHEMA["required"]
    assert found["verb"] in ("add", "stir") and len(found["note"]) <= 5
    assert len(found["checks"]) <= 2 and all(isinstance(c, bool) for c in found["checks"])


@pytest.mark.parametrize("pattern", ["z{9}", "[xz]{9}"], ids=["forced", "chosen"])
def test_only_a_reply_short_of_its_form_is_cut_off(chat, pattern):
    short, whole = (write(chat, max_tokens=most, constraint=pattern) for most in (8, 9))
    assert (len(short.text), short.finished) == (8, False)
    assert (len(whole.text), whole.finished) == (9, True)


@pytest.mark.parametrize(
    ("form", "reason"),
    [
        ({"constraint": "(?=a)a"}, "look-around"),
        ({"constraint": "(a"}, "unclosed"),
        ({"schema": {"type": "colour"}}, "colour"),
    ],
)
def test_a_form_that_cannot_be_held_is_an_error_and_not_ignored(chat, form, reason):
    with pytest.raises(ModelError, match=f"cannot be held to .*{reason}"):
        write(chat, **form)
    assert write(chat, constraint="Yes") == Reply("Yes", finished=True)


def test_the_profiles_constraints_can_be_held(chat):
    for path in (Path(stepnote.__file__).parent / "profiles").rglob("*.toml"):
        for prompt in tomllib.loads(path.read_text(encoding="utf-8")).get("prompts", {}).values():
            if isinstance(prompt, dict) and prompt.get("constraint"):
                assert write(chat, max_tokens=16, constraint=prompt["constraint"]).text


def test_a_sentencepiece_vocabulary_is_held_too(tmp_path):
    """Mistral, Phi-3 and Gemma mark spaces in their tokens, and spell rare letters in bytes."""
    from transformers import LlamaTokenizer

    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    pieces += [*"▁AdmL.", "▁A", "dd", "▁m"]
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = LlamaTokenizer(vocab=vocabulary, merges=[("▁", "A"), ("d", "d"), ("▁", "m")])
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(tmp_path)
    tiny_model("llama", vocab_size=len(pieces), eos_token_id=2).save_pretrained(tmp_path)
    with closing(Worker()) as worker:
        chat = LocalChat(str(tmp_path), worker, quantise=False)
        assert all(re.fullmatch(PATTERN, write(chat, i, constraint=PATTERN).text) for i in range(4))
        assert list(json.loads(write(chat, schema=SCHEMA).text)) == SCHEMA["required"]


def prompt_with(folder, template):
    chat_format = ChatFormat(save(folder, template=template))
    return chat_format.tokenizer.decode(chat_format.encode(QUESTION)[0])


def test_a_model_that_can_reason_is_told_not_to(tmp_path):
    switch = "{% if enable_thinking is false %}<think></think>{% endif %}"
    assert prompt_with(tmp_path, TEMPLATE + switch).endswith("<think></think>")


def test_a_system_turn_that_is_refused_joins_the_users(tmp_path):
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No.') }}{% endif %}"
    assert prompt_with(tmp_path, refusal + TEMPLATE).startswith("user: Be brief.\n\nWhat next?")
