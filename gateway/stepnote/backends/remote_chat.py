"""The Chat port on any OpenAI-compatible server."""

import base64
import io
import math
from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

from PIL.Image import Image
from pydantic import BaseModel, Field, ValidationError

from stepnote.backends.http import Refused, Server
from stepnote.pipeline.ports import BadReply, Message, Reply


class _Alternative(BaseModel):
    token: str
    logprob: float


class _Token(_Alternative):
    top_logprobs: list[_Alternative] = []


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Content(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Content
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class RemoteChat:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._refused_extras = 0

    async def write(
        self, messages: Sequence[Message], *, max_tokens: int, temperature: float, seed: int
    ) -> Reply:
        choice = await self._complete(
            messages, max_tokens=max_tokens, temperature=temperature, seed=seed
        )
        finished = choice.finish_reason not in ("length", "content_filter", "abort")
        return Reply(choice.message.content or "", finished)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> list[float]:
        logprobs = {"logprobs": True, "top_logprobs": 10}
        # vLLM's constraint first, then only OpenAI's fields, then nothing that can be refused.
        extras = [logprobs | {"structured_outputs": {"choice": list(options)}}, logprobs, {}]
        level = self._refused_extras
        while True:
            try:
                choice = await self._complete(
                    messages, max_tokens=12, temperature=0, **extras[level]
                )
                break
            except Refused:
                level += 1
                if level == len(extras):
                    raise
        self._refused_extras = level
        weights = _weights_at_fork(choice, options)
        if not any(weights):
            said = _plain(choice.message.content or "")
            weights = [float(_opens_with(said, _plain(option))) for option in options]
        if not any(weights):
            raise BadReply("the reply was none of the allowed answers")
        return [weight / sum(weights) for weight in weights]

    async def _complete(self, messages: Sequence[Message], **fields: Any) -> _Choice:
        body = {"model": self._server.model, "messages": [_turn(m) for m in messages], **fields}
        answer = await self._server.post("/chat/completions", json=body)
        try:
            return _Completion.model_validate(answer).choices[0]
        except ValidationError:
            raise self._server.unreadable() from None


def _weights_at_fork(choice: _Choice, options: Sequence[str]) -> list[float]:
    """Add up the spellings of each option at the first token that tells them apart."""
    targets = [_plain(option) for option in options]
    shared = commonprefix(targets)
    said = ""
    for token in (choice.logprobs.content if choice.logprobs else None) or []:
        if shared.startswith(_plain(said + token.token)):
            said += token.token
            continue
        weights = [0.0] * len(options)
        for alternative in token.top_logprobs or [token]:
            text = _plain(said + alternative.token)
            fits = [i for i, t in enumerate(targets) if t.startswith(text) or _opens_with(text, t)]
            if len(fits) == 1:
                weights[fits[0]] += math.exp(min(alternative.logprob, 0))
        # Otherwise the model was writing something else, and these odds mean nothing.
        return weights if sum(weights) > 0.1 else []
    return []


def _plain(text: str) -> str:
    return text.lstrip(" \n*\"'").lower()


def _opens_with(text: str, option: str) -> bool:
    return text.startswith(option) and not text[len(option) :][:1].isalpha()


def _turn(message: Message) -> dict[str, Any]:
    if not message.images:
        return {"role": message.role, "content": message.text}
    images = [{"type": "image_url", "image_url": {"url": _data_url(i)}} for i in message.images]
    return {"role": message.role, "content": [*images, {"type": "text", "text": message.text}]}


def _data_url(image: Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
