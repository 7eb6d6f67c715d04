"""Shares out a sentence of several orders that is spoken across several steps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from stepnote.pipeline.english.orders import as_order, without_opening
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.words import as_sentence, verbs
from stepnote.pipeline.evidence import shares_of
from stepnote.pipeline.records import Span

_JOINT = re.compile(r", (?:and )?(?:then )?| and then ")
# What follows such a word may hold for the later clauses too.
_GOVERNS = re.compile(r"(?i)n't\b|\b(?:not|never|or|unless|while|without|same time)\b")


def divided(sentences: Sequence[Sentence], spans: Sequence[Span]) -> list[Sentence]:
    """A clause's time is an estimate, so it moves only to a step that has no words of its own."""
    wordless = [s for s, own in zip(spans, shares_of(sentences, spans), strict=True) if not own]
    wordless = [span for span in wordless if not span.label]
    return [part for sentence in sentences for part in _parts(sentence, wordless)]


def _parts(sentence: Sentence, wordless: Sequence[Span]) -> list[Sentence]:
    is_plain = sentence.role is Role.ORDER and not (sentence.doubt or sentence.on_screen)
    text = sentence.text
    if not (is_plain and _commands(text)) or _GOVERNS.search(text):
        return [sentence]
    joints = [joint for joint in _JOINT.finditer(text) if _commands(text[joint.end() :])]
    joints = [joint for joint in joints if as_order(text[: joint.start()])]
    starts = [0, *(joint.end() for joint in joints)]
    ends = [*(joint.start() for joint in joints), len(text)]
    pace = (sentence.end - sentence.start) / len(text)

    def step_of(clause: tuple[int, int]) -> int | None:
        middle = sentence.start + pace * sum(clause) / 2
        return next((n for n, s in enumerate(wordless) if s.start <= middle < s.end), None)

    parts = []
    for _, group in groupby(zip(starts, ends, strict=True), key=step_of):
        clauses = list(group)
        first, last = clauses[0][0], clauses[-1][1]
        words = as_sentence(text[first:last])
        if not (order := as_order(words)) or (last < len(text) and " if " in words):
            return [sentence]
        start, end = (sentence.start + pace * place for place in (first, last))
        parts.append(replace(sentence, start=start, end=end, text=words, order=order))
    return parts if len(parts) > 1 else [sentence]


def _commands(text: str) -> bool:
    """With no opening condition, which would hold for every clause."""
    verb = without_opening(text).partition(" ")[0].lower()
    return (verb in verbs("concrete") or verb in verbs("general")) and bool(as_order(text))
