"""Narrators correct themselves. A swapped quantity is mended; anything else is left to a person."""

import re

from stepnote.pipeline.english.phrases import CORRECTION
from stepnote.pipeline.english.words import (
    NUMBER_WORD,
    UNIT_WORD,
    content,
    is_number,
    is_unit,
    numbers,
    quantities,
    stem,
)

_DIGITS = rf"(?:\d+(?:[.,/]\d+)*|\.\d+|(?:{NUMBER_WORD})\b)"
_NUMBER = rf"(?<![\w.])(?:point )?{_DIGITS}(?:[ -](?:point |and a )?{_DIGITS})*"
_UNIT = rf"(?: a)? ?(?:{UNIT_WORD})(?!\w)"
_MARKER = (
    r"(?:sorry|no|nope|wait|oops|whoops|oh|uh|um|er|actually|i meant?|(?:or )?rather"
    r"|correction|make (?:that|it)|scratch that|excuse me|that should be)"
)
_PAUSE = r"[\s,.;:!…–—-]+"
_KINDS_OF_UNIT = (("l", "ml", "μl"), ("kg", "g", "mg", "μg"), ("m", "cm", "mm"), ("tsp", "tbsp"))
_JOINING = r"(?:and|or|to|then|of|in|into|plus|at|for|by|with|from|per|each|every)\b"
_SWAP = re.compile(
    rf"(?P<old>{_NUMBER})(?P<old_unit>{_UNIT})?(?P<of> of(?: [a-z]+){{1,3}}?)?"
    rf"(?:{_PAUSE}{_MARKER})+{_PAUSE}(?P<new>{_NUMBER})(?P<new_unit>{_UNIT})?(?P<rest>.*)",
    re.IGNORECASE,
)
_RESTATED = re.compile(
    rf"{_NUMBER}(?P<first>{_UNIT})(?: of \w+(?: \w+)?)?{_PAUSE}"
    rf"(?:(?!{_JOINING})[a-z']+{_PAUSE}){{0,4}}"
    rf"{_NUMBER}(?P<second>{_UNIT})(?! of)",
    re.IGNORECASE,
)
_MEASURED = re.compile(rf"{_NUMBER}{_UNIT}(?: of)?((?: [a-z]+){{0,2}})", re.IGNORECASE)
_UNIT_AGAIN = re.compile(rf"({_DIGITS}){_UNIT}{_PAUSE}({UNIT_WORD})(?!\w)", re.IGNORECASE)


def corrects_itself(sentence: str) -> bool:
    """By an apology or the like, or by giving one quantity straight after another."""
    again = _RESTATED.search(sentence)
    same_unit = again and stem(again["first"].strip()) == stem(again["second"].strip())
    same_unit = same_unit and not _lists_things(sentence)
    swapped = _SWAP.search(sentence) or _changes_a_unit(sentence)
    return bool(CORRECTION.search(sentence) or same_unit or swapped)


def _lists_things(sentence: str) -> bool:
    """In "2 cups flour, 1 cup sugar" each quantity is of something else."""
    after = [words.strip().lower() for words in _MEASURED.findall(sentence)]
    are_named = all(
        content(w) and not re.match(rf"{_JOINING}|{_MARKER}\b|\w+ly\b", w) for w in after
    )
    return are_named and len(set(after)) == len(after)


def _changes_a_unit(sentence: str) -> bool:
    """One number with two units of one kind, as in "50 mL, or is it 50 μL"."""
    said = set(quantities(sentence))
    # "ten millilitres, microlitres" gives the number once.
    said |= {(stem(n), stem(unit)) for n, unit in _UNIT_AGAIN.findall(sentence)}
    return any(
        sum((number, stem(unit)) in said for unit in kind) > 1
        for number, _ in said
        for kind in _KINDS_OF_UNIT
    )


def mended(sentence: str) -> str | None:
    """The sentence with only its corrected quantity, or None if that is not certain."""
    swap = _SWAP.search(sentence)
    if not swap:
        return None
    rest, what = swap["rest"], swap["of"] or ""
    unit = swap["new_unit"] or swap["old_unit"] or ""
    if not swap["new_unit"] and not re.match(r"[.!,]|$| (?:of|to|into|in|and)\b", rest):
        if unit:  # the next word may be a unit that is not listed
            return None
    elif not unit and re.search(r"\d\W*$", sentence[: swap.start()]):
        return None
    if rest.startswith(" of "):
        if what and not rest.startswith(what):
            return None
        what = ""
    before = sentence[: swap.start()]
    if re.search(r"(?:\d|\bto|\bor|\band)\W*$", before) and numbers(before):
        return None  # one end of a range, or part of a longer number
    text = f"{before}{swap['new']}{unit}{what}{rest}"
    return None if corrects_itself(text) or numbers(swap["old"])[0] in numbers(rest) else text


def disagree(order: str, remark: str) -> bool:
    """Whether a later remark gives another value, or another unit, for a quantity of the order."""
    ordered = quantities(order)
    known = {part for quantity in ordered for part in quantity}
    if any(pair not in ordered and known.intersection(pair) for pair in quantities(remark)):
        return True
    # A bare "Milligrams!" or "Fifty."
    words = content(remark)
    bare = all(is_number(word) or is_unit(word) for word in words)
    return bool(ordered) and bare and not known.issuperset(words)
