"""How a text relates the things that it names: what goes into what, and what is denied.

Similarity cannot tell: "acid into water" and "water into acid" embed almost alike.
"""

import re

from stepnote.pipeline.text.words import NEGATIONS, content, numbers, significant, stem

_FORMULA = re.compile(
    r"\b(?=\w*(?:\d|[A-Z]\w*[A-Z]|\())(?:[A-Z][a-z]?\d*|\((?:[A-Z][a-z]?\d*)+\)\d+)+"
)
_CLAUSE = re.compile(r"[.;:,]|\b(?:and|but)\b")
_BOUND = re.compile(
    r"(?i)\b(?:(?P<upper>at most|up to|(?:no|not|never) (?:\w+ )?(?:more than|above|over|exceed)"
    r"|below|under|less than|maximum of)|(?P<lower>at least|(?:no|not) less than|above|over"
    r"|more than|minimum of)) (?P<number>\S+)"
)
# Nothing else here tells "turn the gas on" from "turn the gas off".
_OPPOSITES = """on off, open close, open shut, before after, left right, up down, heat cool,
hot cold, warm cold, tighten loosen, raise lower, increase decrease, connect disconnect,
plug unplug, add remove, push pull, slowly quickly, clockwise anticlockwise,
clockwise counterclockwise,
positive negative, dilute concentrated, inhale exhale, above below, towards away, wet dry"""
_DIRECTIONS = {"to", "into", "onto", "from", "befor", "after", "than"}


def formulas(text: str) -> set[str]:
    return set(_FORMULA.findall(re.sub(r"(?<![\w)])\d+(?=[A-Z])", "", text)))


def bounds(text: str) -> set[str]:
    return {
        f"{'at most' if bound['upper'] else 'at least'} {number}"
        for bound in _BOUND.finditer(text)
        for number in numbers(bound["number"])[:1]
    }


def denials(note: str, evidence: str) -> list[str]:
    """The clauses that deny what their nearest clause in the evidence says, or the reverse."""
    known = _clauses(evidence)
    found = []
    for words, denied in _clauses(note):
        most = max((len(words & other) for other, _ in known), default=0)
        nearest = {its for other, its in known if len(words & other) == most}
        if denied not in nearest and (denied or most):
            found.append(" ".join(sorted(words)))
    return found


def _clauses(text: str) -> list[tuple[set[str], bool]]:
    """The words of each, and whether it is a denial."""
    return [
        (words, bool(NEGATIONS.intersection(significant(clause))))
        for clause in _CLAUSE.split(text)
        if (words := set(content(clause)) - NEGATIONS)
    ]


def reversals(note: str, evidence: str) -> list[str]:
    """Where the note says "water to acid" and the evidence has that only forbidden, or reversed."""
    known = _links(evidence)
    return [
        f"{first} to {second}"
        for first, second, denied in sorted(_links(note) - known)
        if {(second, first, denied), (first, second, not denied)} & known
    ]


def _links(text: str) -> set[tuple[str, str, bool]]:
    """Each pair of words on the two sides of "to" or the like, and whether its clause denies it."""
    links = set()
    skipped = NEGATIONS | _DIRECTIONS
    for clause in _CLAUSE.split(text):
        words = significant(clause)
        denied = bool(NEGATIONS.intersection(words))
        for place, word in enumerate(words):
            if word in _DIRECTIONS:
                left, right = words[max(place - 3, 0) : place], words[place + 1 : place + 4]
                links |= {(a, b, denied) for a in left for b in right if not {a, b} & skipped}
    return links


def opposites(instruction: str, said: str) -> list[str]:
    written, spoken = set(significant(instruction)), set(significant(said))
    pairs = [pair.split() for pair in _OPPOSITES.split(",")]
    return [
        new
        for first, second in pairs
        for new, old in ((first, second), (second, first))
        if stem(new) in written - spoken and stem(old) in spoken - written
    ]
