"""Reads numbers and their units. It shares nothing with the pipeline's checks, which it tests."""

import math
import re
import unicodedata
from dataclasses import dataclass, field

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: n for n, word in enumerate(_ONES.split())} | {"nought": 0}
_ROUND = {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
_PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4}
_TIMES = {"twice": 2, "thrice": 3}

# A unit's spellings, what it measures, and its size in that measure.
_UNIT_TABLE = {
    "μl ul microlitre microliter": ("ml", 1e-3),
    "ml cc cm3 mil millilitre milliliter cubic_centimetre cubic_centimeter": ("ml", 1),
    "l dm3 litre liter": ("ml", 1e3),
    "μg mcg microgram": ("g", 1e-6),
    "mg milligram": ("g", 1e-3),
    "g gram gramme": ("g", 1),
    "kg kilo kilogram": ("g", 1e3),
    "nm nanometre nanometer": ("mm", 1e-6),
    "μm micron micrometre micrometer": ("mm", 1e-3),
    "mm millimetre millimeter": ("mm", 1),
    "cm centimetre centimeter": ("mm", 10),
    "m metre meter": ("mm", 1e3),
    "ms millisecond": ("s", 1e-3),
    "s sec second": ("s", 1),
    "min minute": ("s", 60),
    "h hr hour": ("s", 3600),
    "day": ("s", 86_400),
    "week": ("s", 604_800),
    "° degree deg": ("°", 1),
    "°_c c celsius centigrade degree_c degree_celsius degree_centigrade": ("°C", 1),
    "°_f f fahrenheit degree_f degree_fahrenheit": ("°F", 1),
    "% percent per_cent": ("%", 1),
    "M molar mol_/_l mol_/_dm3 mole_per_litre mole_per_liter": ("M", 1),
    "mM millimolar": ("M", 1e-3),
    "mol mole": ("mol", 1),
    "mv millivolt": ("V", 1e-3),
    "v volt": ("V", 1),
    "ma milliamp milliampere": ("A", 1e-3),
    "A amp ampere": ("A", 1),
    "ω ohm": ("ohm", 1),
    "kω kohm kilohm kiloohm kilo_ohm k_ohm": ("ohm", 1e3),
    "μf uf microfarad": ("uF", 1),
    "w watt": ("W", 1),
    "n newton": ("N", 1),
    "hz hertz": ("Hz", 1),
    "khz kilohertz": ("Hz", 1e3),
    "rpm revolution_per_minute": ("rpm", 1),
    "tsp teaspoon teaspoonful": ("tsp", 1),
    "tbsp tablespoon tablespoonful": ("tbsp", 1),
    "cup": ("cup", 1),
    "drop": ("drop", 1),
    "oz ounce": ("oz", 1),
    "lb pound": ("lb", 1),
    "inch inche": ("inch", 1),
}
_UNITS = {name: unit for names, unit in _UNIT_TABLE.items() for name in names.split()}
# A digit after a letter or a bracket belongs to a formula, as in Ca(OH)2.
_TOKEN = re.compile(
    r"(?<![\w)])-(?=\d)|\d+/\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:[.,]\d+)?|(?<![\w)])\.\d+"
    r"|[^\W\d]\w*|\)\d+|[^\w\s-]"
)


@dataclass(frozen=True)
class Quantity:
    value: float  # in `measure`
    measure: str  # empty for a count, or for a unit that is not known here
    number: float = field(compare=False)  # as it was written
    words: str = field(compare=False)

    def is_given_by(self, other: "Quantity") -> bool:
        """200 mL gives 0.2 L and a bare 200; neither 200 g nor a bare 200 gives 200 mL."""
        if not self.measure:
            return math.isclose(self.number, other.number, rel_tol=1e-3)
        measures = {self.measure, other.measure}
        alike = len(measures) == 1 or measures in ({"°", "°C"}, {"°", "°F"})
        return alike and math.isclose(self.value, other.value, rel_tol=1e-3)


def quantities_of(value: float | str, unit: str) -> list[Quantity]:
    """A value and a unit that are given apart."""
    numbers = read_quantities(value, loosely=True) if isinstance(value, str) else []
    if numbers and not unit:
        return numbers
    (measure, size), _ = _unit(_tokens(unit), 0)
    values = [found.number for found in numbers] if isinstance(value, str) else [value]
    return [Quantity(one * size, measure, one, f"{one:g} {unit}".strip()) for one in values]


def read_quantities(text: str, *, loosely: bool = False) -> list[Quantity]:
    """`loosely` also takes "a minute" and a bare "one", which may be only manners of speaking."""
    tokens, place = _tokens(text), 0
    lower = [token.lower() for token in tokens]
    found: list[Quantity] = []
    while place < len(tokens):
        number, after = _number(lower, place)
        if number is None:
            place += 1
            continue
        (measure, size), end = _unit(tokens, after)
        if _at(lower, after) in ("to", "or", "and", "–") and not measure:  # as in 5 to 10 mL
            other, beyond = _number(lower, after + 1)
            if other is not None and lower[after + 1] not in ("a", "an"):
                (measure, size), _ = _unit(tokens, beyond)
        if measure and lower[end : end + 3] == ["and", "a", "half"]:
            number, end = number + 0.5, end + 3
        is_vague = lower[place:after] in (["a"], ["an"], ["once"]) or (
            lower[place:after] in (["one"], ["half"]) and not measure
        )
        if not is_vague or (loosely and (measure or lower[place] not in ("a", "an"))):
            found.append(Quantity(number * size, measure, number, " ".join(tokens[place:end])))
        place = end
    return found


def _tokens(text: str) -> list[str]:
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text).replace("º", "°").replace("−", "-")
    plain = unicodedata.normalize("NFKC", spaced).replace("⁄", "/")
    return _TOKEN.findall(re.sub(r"(?<=\d)-(?=\d+(?![\d/]))", " to ", plain))


def _at(tokens: list[str], place: int) -> str:
    return tokens[place] if place < len(tokens) else ""


def _unit(tokens: list[str], place: int) -> tuple[tuple[str, float], int]:
    place += _at(tokens, place).lower() in ("more", "further")
    for length in (3, 2, 1):
        words = tokens[place : place + length]
        singular = [w.lower().removesuffix("s") if len(w) > 2 else w.lower() for w in words]
        for spelling in (words, [w.lower() for w in words], singular):
            if len(words) == length and (unit := _UNITS.get("_".join(spelling))):
                return unit, place + length
        if length == 2 and singular[:1] == ["degree"]:  # Celsius is no plural
            name = "_".join(["degree", *(w.lower() for w in words[1:])])
            if name in _UNITS:
                return _UNITS[name], place + len(words)
    return ("", 1), place


def _number(words: list[str], place: int) -> tuple[float | None, int]:
    word = _at(words, place)
    if word in ("-", "minus"):
        number, after = _number(words, place + 1)
        return None if number is None else -number, after
    if word == "once" or word in _TIMES:
        return _TIMES.get(word, 1), place + 1
    if word == "half":
        return 0.5, _past_article(words, place + 1)
    if re.fullmatch(r"\d+/0*[1-9]\d*", word):
        above, below = word.split("/")
        return float(above) / float(below), _past_article(words, place + 1)
    if re.fullmatch(r"[\d.,]*\d", word):
        thousands = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", word)
        if not thousands and word.count(",") + word.count(".") > 1:
            return None, place
        number, after = float(word.replace(",", "" if thousands else ".")), place + 1
    else:
        number, after = _spelt(words, place)
    if number is None:
        return None, place
    following = _at(words, after)
    # "A third beaker" is a place in a row.
    if following in _PARTS and (following != "third" or word == "one" or "of" in words[after:][:2]):
        return number / _PARTS[following], _past_article(words, after + 1)
    if words[after : after + 2] == ["and", "a"] and _at(words, after + 2) in _PARTS:
        return number + 1 / _PARTS[words[after + 2]], after + 3
    if word.isdigit() and re.fullmatch(r"[1-9]/[1-9]\d?", following):
        return number + int(following[0]) / int(following[2:]), after + 1
    return number, after


def _past_article(words: list[str], place: int) -> int:
    after = place + (_at(words, place) == "of")
    return after + 1 if _at(words, after) in ("a", "an") else place


def _spelt(words: list[str], place: int) -> tuple[float | None, int]:
    total, group, after, last = 0.0, 0.0, place, ""
    if _at(words, place) in ("a", "an"):
        group, after, last = 1, place + 1, "a"
    while word := _at(words, after):
        opens = not last or last in _SCALES or last == "and"
        if word in _SCALES and last and last != "and":
            group *= _SCALES[word]
            if _SCALES[word] >= 1000:
                total, group = total + group, 0
        elif word in _ROUND and opens:
            group += _ROUND[word]
        elif word in _SMALL and (opens or (last in _ROUND and 0 < _SMALL[word] < 10)):
            group += _SMALL[word]
        elif not (word == "and" and last in _SCALES and _at(words, after + 1) in _SMALL | _ROUND):
            break
        after, last = after + 1, word
    digits = ""
    if _at(words, after) == "point" and last != "a":
        while _SMALL.get(_at(words, after + 1 + len(digits)), 10) < 10:
            digits += str(_SMALL[words[after + 1 + len(digits)]])
    if digits:
        return total + group + float(f"0.{digits}"), after + 1 + len(digits)
    return (total + group if last else None), after
