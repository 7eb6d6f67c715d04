"""The Chat port on any OpenAI-compatible server. It leaves out what a server refuses."""

import asyncio
import base64
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from PIL.Image import Image
from pydantic import BaseModel, Field, ValidationError

from stepnote.backends.http import Refused, Server
from stepnote.backends.odds import odds_of
from stepnote.backends.sizing import least_tokens, with_fitted_images
from stepnote.backends.usage import count_tokens
from stepnote.pipeline.ports import BadReply, Message, Reply

_CHOICE_TOKENS = 16
# Groups of fields that a request can do without, in the order in which they are given up.
_OPTIONAL = (
    ("structured_outputs", "grammar"),  # vLLM's constraint, and llama.cpp's
    ("response_format", "json_schema"),  # a complaint may name either
    ("continue_final_message", "add_generation_prompt"),
    ("logprobs", "top_logprobs"),
    ("seed",),
    ("max_tokens",),  # it has a newer name
    ("temperature",),
)
_TOO_LONG = re.compile(
    r"(?i)context (?:length|size|window)|maximum model length|too (?:long|large)"
)
_TOO_MANY_IMAGES = re.compile(r"At most (\d+) image")
_GO_ON = "Continue your last message. Write only what comes next."


class _Content(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Content
    finish_reason: str | None = None
    logprobs: Any = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class RemoteChat:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._refused: set[str] = set()
        self._most_images = server.role.max_images

    async def write(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        seed: int,
        constraint: str = "",
        schema: Mapping[str, object] | None = None,
    ) -> Reply:
        fields: dict[str, Any] = {"max_tokens": max_tokens, "temperature": temperature}
        if schema is not None:  # it goes alone, since a server takes one kind of constraint
            # vLLM needs the name, and OpenAI enforces only a strict schema.
            form = {"name": "reply", "strict": True, "schema": dict(schema)}
            fields["response_format"] = {"type": "json_schema", "json_schema": form}
        elif constraint:
            fields["structured_outputs"] = {"regex": constraint}
        choice = await self._complete(messages, fields | {"seed": seed})
        cut_off = choice.finish_reason in ("length", "content_filter", "abort", "error")
        return Reply(choice.message.content or "", finished=not cut_off)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> list[float]:
        quoted = (json.dumps(option, ensure_ascii=False) for option in options)
        fields = {
            "max_tokens": _CHOICE_TOKENS,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 10,
            "structured_outputs": {"choice": list(options)},
            "grammar": f"root ::= {' | '.join(quoted)}",
        }
        if messages[-1].role == "assistant":
            fields |= {"continue_final_message": True, "add_generation_prompt": False}
        choice = await self._complete(messages, fields)
        reply = choice.message.content or ""
        if messages[-1].role == "assistant":  # some servers repeat what they continue
            reply = reply.removeprefix(messages[-1].text.rstrip())
        return odds_of(options, reply, choice.logprobs)

    async def _complete(self, messages: Sequence[Message], fields: dict[str, Any]) -> _Choice:
        server = self._server
        if server.context and least_tokens(messages) > server.context:
            raise BadReply(f"the prompt is over the {server.context} tokens of {server.name}")
        # A field counts as refused only once the request has passed without it.
        left_out = set(self._refused)
        while True:
            most_images = self._most_images
            body = await asyncio.to_thread(self._body, messages, fields, left_out, most_images)
            try:
                answer = await server.post("/chat/completions", json=body)
                break
            except Refused as refusal:
                limit = _TOO_MANY_IMAGES.search(refusal.complaint)
                if limit and 0 < int(limit[1]) < most_images:
                    self._most_images = int(limit[1])
                elif suspects := _suspects(refusal.complaint, set(fields) - left_out):
                    left_out |= suspects
                else:
                    raise
        self._refused |= left_out
        count_tokens(answer)
        try:
            return _Completion.model_validate(answer).choices[0]
        except ValidationError:
            raise server.unreadable() from None

    def _body(
        self, messages: Sequence[Message], fields: dict[str, Any], left_out: set[str], images: int
    ) -> dict[str, Any]:
        fitted = with_fitted_images(messages, images, self._server.role.image_tokens)
        if fitted[-1].role == "assistant" and "continue_final_message" in left_out:
            fitted.append(Message("user", _GO_ON))
        body = {"model": self._server.model, "messages": [_turn(message) for message in fitted]}
        if "max_tokens" in left_out:
            body["max_completion_tokens"] = fields["max_tokens"]
        return body | {name: value for name, value in fields.items() if name not in left_out}


def _suspects(complaint: str, sent: set[str]) -> set[str]:
    """The optional fields that the complaint names or, if it names none, the next extension."""
    if _TOO_LONG.search(complaint) or _TOO_MANY_IMAGES.search(complaint):
        return set()
    groups = [set(group) for group in _OPTIONAL if sent.intersection(group)]
    words = set(re.findall(r"\w+", complaint))
    named = [group for group in groups if group & words]
    extensions = [group for group in groups if not group & {"max_tokens", "temperature"}]
    return next(iter(named or extensions), set())


def _turn(message: Message) -> dict[str, Any]:
    if not message.images:
        return {"role": message.role, "content": message.text}
    images = [{"type": "image_url", "image_url": {"url": _data_url(i)}} for i in message.images]
    return {"role": message.role, "content": [*images, {"type": "text", "text": message.text}]}


def _data_url(image: Image) -> str:
    buffer = io.BytesIO()
    image.convert("RGB").save(buffer, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
