"""Holds what a model wrote against its evidence, word by word.

Similarity cannot do this: "acid into water" and "water into acid" embed almost alike.
"""

import re
from collections.abc import Iterable, Sequence

from stepnote.pipeline.english.orders import is_imperative
from stepnote.pipeline.english.polish import without_reason
from stepnote.pipeline.english.words import (
    content,
    hazards,
    is_number,
    numbers,
    plain,
    quantities,
    significant,
    stem,
    verbs,
)

_FORMULA = re.compile(
    r"\b(?=\w*(?:\d|[A-Z]\w*[A-Z]|\())(?:[A-Z][a-z]?\d*|\((?:[A-Z][a-z]?\d*)+\)\d+)+"
)
_ARROW = re.compile(r"\s*(?:<?[-=]+>|[→⟶⇌⇒])\s*")
_TERM = r"[\w()^/.↓↑]*[\w)↓↑](?:[+-](?![\w(]))?"
_EQUATION = re.compile(
    rf"{_TERM}(?: ?[+×*÷-] ?{_TERM})*(?: ?[→=] ?{_TERM}(?: ?[+×*÷-] ?{_TERM})*)+"
)
_CLAUSE = re.compile(r"[.;:,]|\b(?:and|but)\b")
_NEGATIONS = {"not", "no", "never", "without", "avoid"}
_BOUND = re.compile(
    r"(?i)\b(?:(?P<upper>at most|up to|(?:no|not|never) (?:\w+ )?(?:more than|above|over|exceed)"
    r"|below|under|less than|maximum of)|(?P<lower>at least|(?:no|not) less than|above|over"
    r"|more than|minimum of)) (?P<number>\S+)"
)
_SYMBOL = re.compile(r"[+±×÷=~]|(?<!\S)-(?!\S)|(?:(?<=\d)|(?<=\d ))[mMkKμnpPG]?[A-ZΩ]\w?\b")
_NEUTRAL = """because since so therefore cause make give form produce result mean show happen occur
use need must should may always ensure sure take care careful step during which both each"""
_DIRECTIONS = {"to", "into", "onto", "from", "befor", "after", "than"}


def says_the_same(text: str, sources: Sequence[str], seen: str = "") -> bool:
    """Whether `text` is `sources` with only their filler and reasons left out.

    It may add words of `seen`, what the picture shows, but never a number or a hazard.
    """
    said = [word for source in sources for word in significant(source)]
    extra = {word for word in content(seen) if word not in said and not is_number(word)}
    written = [word for word in significant(text) if word not in extra]
    needed = [word for source in sources for word in significant(without_reason(source))]
    new_hazard = set(hazards(text)) - set(hazards(" ".join(sources)))
    same_words = _in_order(written, said) and _in_order(needed, written)
    return same_words and not new_hazard and _symbols(text) == _symbols(" ".join(sources))


def orders_the_same(text: str, orders: Sequence[str], seen: str = "") -> bool:
    return is_imperative(text) and says_the_same(text, orders, seen)


def adds_nothing(text: str, evidence: str) -> bool:
    """Whether every word that says what `text` is about, and every negation, is in `evidence`."""
    negations = _NEGATIONS.intersection(significant(text))
    return {*content(text), *negations} <= set(significant(evidence))


def unsupported(note: str, evidence: str) -> str | None:
    """The first thing that a written note states and its evidence does not, if any."""
    claimed, known = (_ARROW.sub(" → ", plain(text)) for text in (note, evidence))
    equations = {_tight(equation) for equation in _EQUATION.findall(known)}
    missing = [
        *(e for e in _EQUATION.findall(claimed) if _tight(e) not in equations),
        *sorted(_formulas(claimed) - _formulas(known)),
        *(" ".join(q) for q in quantities(claimed) if q not in quantities(known)),
        *(number for number in numbers(claimed) if number not in numbers(known)),
        *sorted(set(hazards(claimed)) - set(hazards(known))),
        *sorted(_bounds(claimed) - _bounds(known)),
        *_reversals(claimed, known),
        *_denials(claimed, known),
    ]
    return missing[0] if missing else None


def keeps_to(note: str, evidence: str) -> bool:
    """Whether the note has no subject word of its own, such as "endothermic" for "exothermic"."""
    return set(content(note)) <= set(content(f"{evidence} {_NEUTRAL}"))


def _symbols(text: str) -> list[str]:
    """What comparing words would miss: a sign, and the capital that tells MΩ from mΩ."""
    return [*_SYMBOL.findall(plain(text)), *sorted(_formulas(plain(text)))]


def _in_order(words: Iterable[str], among: Iterable[str]) -> bool:
    rest = iter(among)
    return all(word in rest for word in words)


def _tight(equation: str) -> str:
    return re.sub(r"[\s↓↑]|\((?:aq|s|l|g)\)", "", equation)


def _formulas(text: str) -> set[str]:
    return set(_FORMULA.findall(re.sub(r"(?<![\w)])\d+(?=[A-Z])", "", text)))


def _bounds(text: str) -> set[str]:
    return {
        f"{'at most' if bound['upper'] else 'at least'} {number}"
        for bound in _BOUND.finditer(text)
        for number in numbers(bound["number"])[:1]
    }


def _denials(note: str, evidence: str) -> list[str]:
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
        (words, bool(_NEGATIONS.intersection(significant(clause))))
        for clause in _CLAUSE.split(text)
        if (words := set(content(clause)) - _NEGATIONS)
    ]


def _reversals(note: str, evidence: str) -> list[str]:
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
    skipped = {stem(verb) for verb in verbs("events")} | _NEGATIONS | _DIRECTIONS
    for clause in _CLAUSE.split(text):
        words = significant(clause)
        denied = bool(_NEGATIONS.intersection(words))
        for place, word in enumerate(words):
            if word in _DIRECTIONS:
                left, right = words[max(place - 3, 0) : place], words[place + 1 : place + 4]
                links |= {(a, b, denied) for a in left for b in right if not {a, b} & skipped}
    return links
