"""Turns a profile's prompt into messages. Whatever fills a field is data, never markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import Template

from PIL.Image import Image

from stepnote.pipeline.ports import Message
from stepnote.settings.schema import Prompt

Fields = Mapping[str, str | Sequence[str]]

_LONGEST_FIELD = 4000  # characters, so that no prompt grows with the video

# Chat templates' special tokens, and ExpStar's tags and markers.
MARKUP = re.compile(
    r"<[|｜][^<>]{0,60}>|</?[A-Za-z][\w-]{0,40}>"
    r"|\[(?:/?INST|(?:No )?Retrieval|(?:Ir)?relevant)\]",
    re.IGNORECASE,
)


def render(prompt: Prompt, fields: Fields, images: Sequence[Image] = ()) -> list[Message]:
    """A line is left out if its field is empty, and repeated if its field is a list.

    The images go with the turn that has a `$frames` line, or else with the last.
    """
    data = {name: _items(value) for name, value in {**fields, "frames": ""}.items()}
    marked = (n for n, turn in enumerate(prompt.turns) if "frames" in _fields_of(turn))
    pictured = next(marked, len(prompt.turns) - 1)
    messages = [Message("system", _filled(prompt.system, data))] if prompt.system else []
    for place, turn in enumerate(prompt.turns):
        shown = images if place == pictured else ()
        messages.append(Message("assistant" if place % 2 else "user", _filled(turn, data), shown))
    if opening := getattr(prompt, "opening", ""):
        messages.append(Message("assistant", _filled(opening, data) + "\n"))
    return messages


def neutralised(text: str) -> str:
    while (bare := MARKUP.sub(lambda mark: f"({mark[0][1:-1].strip('|｜')})", text)) != text:
        text = bare
    return text


def _items(value: str | Sequence[str]) -> list[tuple[int, str]]:
    """Numbered from 1. A list that is too long is thinned evenly, and keeps its last item."""
    texts = [value] if isinstance(value, str) else value
    items = [(n, neutralised(text[:_LONGEST_FIELD])) for n, text in enumerate(texts, 1) if text]
    kept = items
    while sum(len(text) for _, text in kept) > _LONGEST_FIELD:
        count = len(kept) * 4 // 5
        kept = [items[(place + 1) * len(items) // count - 1] for place in range(count)]
    return kept


def _fields_of(text: str) -> list[str]:
    return [name for name in Template(text).get_identifiers() if name != "number"]


def _filled(text: str, data: Mapping[str, list[tuple[int, str]]]) -> str:
    return "\n".join(copy for line in text.strip().splitlines() for copy in _copies(line, data))


def _copies(line: str, data: Mapping[str, list[tuple[int, str]]]) -> Iterator[str]:
    used = {name: data[name] for name in _fields_of(line)}
    if not all(used.values()):
        return
    longest = max([*used.values(), [(1, "")]], key=len)
    for place, (number, _) in enumerate(longest):
        values = {name: items[min(place, len(items) - 1)][1] for name, items in used.items()}
        yield Template(line).safe_substitute(values, number=number)
