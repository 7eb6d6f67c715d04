"""Cuts text into pieces that the encoder reads whole."""

import re
from collections.abc import Iterator, Sequence

from stepnote.knowledge.sentences import split_sentences

# The encoder reads 256 word pieces. Its tokenizer is not at hand, so pieces are estimated.
_MAX_PIECES = 240
_MIN_PIECES = 120
_PIECE = re.compile(r"[A-Za-z][a-z]{0,5}|\d{1,2}|\S")
# A cut sentence may lose its "never", so a long one stays whole; past this it is not a sentence.
_MAX_SENTENCE_CHARACTERS = 2_000


def cut_to_fit(title: str, paragraphs: Sequence[str]) -> list[str]:
    """Pack paragraphs into texts, cutting between paragraphs if possible, else sentences."""
    room = max(_MAX_PIECES - _pieces(title), _MIN_PIECES)
    parts = [part for paragraph in paragraphs for part in _cut_paragraph(paragraph, room)]
    return list(_pack(parts, "\n\n", room))


def _cut_paragraph(paragraph: str, room: int) -> list[str]:
    if _pieces(paragraph) <= room:
        return [paragraph]
    parts: list[str] = []
    for sentence in split_sentences(paragraph):
        if len(sentence) > _MAX_SENTENCE_CHARACTERS:
            parts += _cut_run_on(sentence, room)
        else:
            parts.append(sentence)
    return list(_pack(parts, " ", room))


def _cut_run_on(text: str, room: int) -> Iterator[str]:
    return _pack(re.findall(rf"\S{{1,{room}}}", text), " ", room)


def _pack(parts: Sequence[str], separator: str, room: int) -> Iterator[str]:
    packed: list[str] = []
    used = 0
    for part in parts:
        size = _pieces(part)
        if packed and used + size > room:
            yield separator.join(packed)
            packed, used = [], 0
        packed.append(part)
        used += size
    if packed:
        yield separator.join(packed)


def _pieces(text: str) -> int:
    return len(_PIECE.findall(text))
