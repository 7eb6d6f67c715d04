"""Writes spoken numbers and units as a textbook does: 25 cm³, 0.1 M."""

import re
from functools import cache, lru_cache
from typing import Any

from text_to_num import alpha2digit

_NUMBER = (
    r"(?:zero|nought|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|thousand)"
)
_SPOKEN = re.compile(
    rf"(?i)(?<![\w-])(?:an? (?=hundred|thousand)|(?:oh )?point )?{_NUMBER}"
    rf"(?:(?:[ -]| point (?:oh )*|(?:(?<=hundred)|(?<=thousand)) and ){_NUMBER})*\b"
)
_SI = (
    r"(?:nano|micro|milli|centi|deci|kilo-?|mega)?"
    r"(?:met(?:re|er)|lit(?:re|er)|gram|mole|molar|volt|ampere|(?<=milli)amp|ohm|watt|newton"
    r"|hertz|joule|pascal|farad)s?"
)
_POWER = rf"(?:(?:cubic|square) {_SI}|{_SI}(?: cubed| squared)?)"
_UNIT = rf"{_POWER}(?: per {_POWER})?\b(?![ -]{_SI}\b| per\b)"
_MEASURE = re.compile(rf"(?i)(?<=\d)[ -]({_UNIT})")
_DEGREES = re.compile(
    r"(?i)(?<=\d) ?(?:degrees?|°) ?(?:(c)(?:elsius|entigrade)?|(f)(?:ahrenheit)?)\b"
)
# A small number is in figures only where it measures.
_MEASURED = re.compile(
    rf"(?i)(?: (?:to|or) \S+)?[ -](?:{_SI}|cubic|square|degree|percent|second|minute|hour"
    r"|[mck]?[lgm]|mil|amp)s?\b"
)

_ORDINAL = re.compile(r"(?i)[ -](?:first|third|(?:four|fif|six|seven|eigh|nin)th)\b")


@lru_cache(maxsize=4096)
def textbook(text: str) -> str:
    text = _MEASURE.sub(_symbol, _SPOKEN.sub(_figures, text))
    text = _DEGREES.sub(lambda scale: f" °{(scale[1] or scale[2]).upper()}", text)
    text = re.sub(r"(?<=\d )([cd]m)3\b", r"\1³", text)
    return re.sub(r"(?<=\d) per ?cent\b", "%", text)


def _figures(spoken: re.Match[str]) -> str:
    words, before, after = (
        spoken[0].lower(),
        spoken.string[max(spoken.start() - 30, 0) : spoken.start()],
        spoken.string[spoken.end() : spoken.end() + 60],
    )
    is_measure = bool(_MEASURED.match(after))
    if re.match(r"(?:oh )?point ", words):
        # "At this point five drops go in" has no decimal, and "3 point five" has its own units.
        is_a_noun = re.search(r"(?i)(?:\b(?:th\w+|some|any?|which|end|\w+ing)|\d) $", before)
        if is_a_noun or not is_measure:
            return spoken[0]
        words = re.sub(r"^(?:oh )?", "zero ", words)
    figures = alpha2digit(re.sub(r"^an? ", "one ", words).replace(" oh", " zero"), "en", 0)
    # "Three fifty" may be 350 or three fifties, so it stays as it was said.
    is_one_number = re.fullmatch(r"\d+(?:\.\d+)?", figures)
    is_fraction = re.match(r"(?i) and an? (?:half|quarter|third)\b", after)
    is_ordinal = words.endswith("ty") and _ORDINAL.match(after)
    if not is_one_number or is_fraction or is_ordinal or re.search(r"\d $", before):
        return spoken[0]
    return figures if is_measure or len(figures) > 1 else spoken[0]


def _symbol(measure: re.Match[str]) -> str:
    unit = _registry().parse_units(measure[1].lower().replace("-", ""))
    if not f"{unit:~P}":  # "grams per gram" cancels out
        return measure[0]
    return " " + re.sub(r"l\b(?<!mol)", "L", f"{unit:~P}")


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
