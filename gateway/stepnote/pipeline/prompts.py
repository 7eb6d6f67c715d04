"""Turns a profile's prompt into messages. Whatever fills a field is data, never markup."""

import re
from collections.abc import Mapping, Sequence
from string import Template

from PIL.Image import Image

from stepnote.pipeline.ports import Message
from stepnote.settings.schema import Prompt

_LONGEST_FIELD = 4000  # characters, so that no prompt grows with the video

# Chat templates' special tokens, and ExpStar's tags and markers.
MARKUP = re.compile(
    r"<[|｜][^<>]{0,60}>|</?[A-Za-z][\w-]{0,40}>"
    r"|\[(?:/?INST|(?:No )?Retrieval|(?:Ir)?relevant)\]",
    re.IGNORECASE,
)


def render(
    prompt: Prompt, fields: Mapping[str, str], images: Sequence[Image] = ()
) -> list[Message]:
    """A line whose field is empty is left out. The images go with the last turn."""
    data = {name: neutralised(text[:_LONGEST_FIELD]) for name, text in fields.items()}
    messages = [Message("system", _filled(prompt.system, data))] if prompt.system else []
    for place, turn in enumerate(prompt.turns, start=1):
        shown = images if place == len(prompt.turns) else ()
        messages.append(Message("user" if place % 2 else "assistant", _filled(turn, data), shown))
    return messages


def neutralised(text: str) -> str:
    while (bare := MARKUP.sub(lambda mark: f"({mark[0][1:-1].strip('|｜')})", text)) != text:
        text = bare
    return text


def _filled(text: str, data: Mapping[str, str]) -> str:
    lines = [Template(line) for line in text.strip().splitlines()]
    kept = [line for line in lines if all(data[name] for name in line.get_identifiers())]
    return "\n".join(line.safe_substitute(data) for line in kept)
