"""Puts a step's clauses together as its instruction."""

from collections.abc import Sequence

from stepnote.pipeline.reading.clause import Clause
from stepnote.pipeline.text.words import as_sentence, content, lowered
from stepnote.reader.tags import Role


def instruction_of(clauses: Sequence[Clause]) -> str:
    """Orders are parted by semicolons, so that a condition is seen to hold for its own alone."""
    text, last = "", None
    for clause in clauses:
        words = clause.text
        if not words or (clause.role is Role.DETAIL and set(content(words)) <= set(content(text))):
            continue
        if clause.role is Role.DETAIL and text:
            text = f"{text} ({lowered(words)})"
            continue
        goes_on = clause.role is last is Role.STEP and not text.endswith("?")
        text = (
            f"{text}; {lowered(words)}"
            if goes_on
            else f"{text and as_sentence(text)} {_raised(words)}"
        )
        last = clause.role
    return as_sentence(text) if text else ""


def _raised(words: str) -> str:
    return as_sentence(words).removesuffix(".")
