"""Writes the templates that carry a sentence's words, numbers and formulas. Others become LOST."""

import calendar
import re
from collections.abc import Callable, Mapping

from stepnote.knowledge.readers.notation import LOST, grouped, subscript, superscript
from stepnote.knowledge.readers.tex import species

_Named = Mapping[str, str]
_Writer = Callable[[list[str], _Named], str]

_SILENT = re.compile(
    r"(?:efn|sfn|refn|harvnb|cite|infobox|use|pp|toc|redirect|ref|note)(?:[ -].*|[pm\d])?|#tag:ref"
    r"|r|rp|cn|fact|citation|.* needed(?: lead)?|.*[ -]inline|(?:by|according to) whom\??"
    r"|who\??|when\??|which\??|where\??|why\??|clarify|vague|dubious|dead link|anchor|clear.*"
    r"|failed verification|verify source|better source|update after|short description|about|for"
    r"|other uses.*|distinguish|hatnote|see also|main|further|(?:good|featured) article"
    r"|italic title"
    r"|(?:automatic )?taxobox|speciesbox|chembox|drugbox|displaytitle:.*|defaultsort:.*|.*-stub"
    r"|wbr|shy|zwj|-"
)
_SIGNS = (
    dict.fromkeys(("nbsp", "sp", "space", "spaces", "thinsp", "hsp", "br"), " ")
    | dict.fromkeys(("snd", "spnd", "spaced ndash", "spaced en dash", "sndash"), " – ")
    | {"ndash": "–", "en dash": "–", "mdash": "—", "em dash": "—", "--": "—", "minus": "−"}
    | {"'": "'", "'s": "'s", "=": "=", "!": "|", "·": " · ", "dot": " · ", "times": "×"}
    | {"pi": "π", "tau": "τ", "deg": "°", "eqm": "⇌", "okina": "ʻ"}
    | {"co2": "CO₂", "h2o": "H₂O", "o2": "O₂", "ch4": "CH₄", "so2": "SO₂", "no2": "NO₂"}
)
_ELEMENTS = {"carbon": "C", "hydrogen": "H", "oxygen": "O", "nitrogen": "N"}
_FIRST_VALUE = (
    "nowrap,nobr,nobreak,math,mvar,var,small,smaller,big,larger,em,strong,abbr,tooltip,sc,smallcaps"
    ",small caps,nobold,noitalic,not a typo,typo,proper name,code,mono,vanchor,visible anchor"
    ",nihongo,linktext,keypress"
)
_NUMBER = re.compile(r"[-−+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-−+]?\d+)?|\d+/\d+|\d+\+\d+/\d+")
_RANGES = {word: f" {word} " for word in ("to", "and", "or", "by", "±", "×")} | {
    "-": "–",
    "–": "–",
    "to(-)": " to ",
    "and(-)": " and ",
    "x": " × ",
    "+/-": " ± ",
}
_UNITS = (
    {"C": "°C", "F": "°F", "C-change": "°C", "F-change": "°F", "um": "µm", "l": "L", "ml": "mL"}
    | {"sqmi": "sq mi", "sqft": "sq ft", "sqkm": "km²", "cuft": "cu ft", "cuin": "cu in"}
    | {"acre": "acres", "mile": "miles", "foot": "ft", "t": "tonnes", "MT": "tonnes"}
    | {"LT": "long tons", "ST": "short tons", "USgal": "US gal", "impgal": "imp gal"}
    | {"kn": "knots", "nmi": "nautical miles", "in": "inches", "ly": "light-years"}
)
_PLAIN_UNIT = re.compile(
    r"(?:[nµμmcdkMG]?(?:m|g|L|Pa|J|W|Wh|N|eV|Hz|s|mol)[23]?|°[CF]|K|Å|ha|mi|ft|yd|lb|oz|mph|h|hp|psi"
    r"|atm|m?bar|mmHg|k?cal|AU|au|pc|cc|d|min|acres|feet|miles|(?:kilo)?met(?:re|er)s?)"
)


def is_silent(name: str) -> bool:
    key = _key(name)
    return key not in _WRITERS and bool(_SILENT.fullmatch(key))


def is_written(name: str) -> bool:
    key = _key(name)
    return key in _WRITERS or key in _SIGNS or key in _ELEMENTS or key.startswith(_PREFIXES)


def written(name: str, values: _Named) -> str:
    key = _key(name)
    numbered = [int(place) for place in values if place.isdecimal() and len(place) < 3]
    listed = [values.get(str(at), "") for at in range(1, max(numbered, default=0) + 1)]
    try:
        if key in _WRITERS:
            return _WRITERS[key]([value.strip() for value in listed], values)
    except (IndexError, KeyError, ValueError):
        return LOST
    if key in _ELEMENTS:
        return _ELEMENTS[key] + subscript("".join(listed[:1]))
    if key.startswith("formatnum:"):
        return name.partition(":")[2].strip()
    if key in _SIGNS:
        return LOST if listed and _SIGNS[key] != " " else _SIGNS[key]
    return "" if is_silent(name) else LOST


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split())


def _number(text: str) -> str:
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    digits, _, exponent = text.lower().partition("e")
    return re.sub(r"(?<=\d)\+", " ", digits).replace("-", "−") + _power(exponent)


def _power(exponent: str) -> str:
    return f"×10{superscript(exponent)}" if exponent else ""


def _with_powers(unit: str) -> str:
    return re.sub(r"(?<=[^\W\d_])\^?([-−]?\d)", lambda power: superscript(power[1]), unit)


def _unit(code: str) -> str:
    if scaled := re.fullmatch(r"e([369])(.+)", code):
        return {"3": "thousand ", "6": "million ", "9": "billion "}[scaled[1]] + _unit(scaled[2])
    return "/".join(
        _with_powers(part) if _PLAIN_UNIT.fullmatch(part) else _UNITS[part]
        for part in code.split("/")
    )


def _convert(values: list[str], named: _Named) -> str:
    """The quantity as the editor gave it; the conversion is left out."""
    if re.search("number|unit", named.get("disp", "")):
        return LOST
    text, rest = _number(values[0]), values[1:]
    while rest[0] in _RANGES:
        text, rest = text + _RANGES[rest[0]] + _number(rest[1]), rest[2:]
    text, rest = f"{text} {_unit(rest[0])}", rest[1:]
    while len(rest) > 1 and _NUMBER.fullmatch(rest[0]):  # 5 ft 6 in
        text, rest = f"{text} {_number(rest[0])} {_unit(rest[1])}", rest[2:]
    return text


def _val(values: list[str], named: _Named) -> str:
    text, power = _number(values[0]), _power(named.get("e", "").strip())
    if len(values) > 2:
        return LOST
    if len(values) == 2 and values[1].startswith("("):
        text += values[1]
    elif len(values) == 2:
        text = f"({text} ± {values[1]})" if power else f"{text} ± {values[1]}"
    unit = _with_powers(named.get("u") or named.get("ul") or "").strip().replace(".", "·")
    unit = {"degC": "°C", "degF": "°F", "deg": "°"}.get(unit, unit)
    if per := _with_powers(named.get("up") or named.get("upl") or "").strip():
        unit += f"/({per})" if re.search(r"[ .·⋅]", per) else f"/{per}"
    return f"{named.get('p', '')}{text}{power} {unit}".rstrip() + named.get("s", "")


def _fraction(values: list[str], _: _Named) -> str:
    *whole, above, below = values if len(values) > 1 else ["1", values[0]]
    return " ".join([*whole, f"{grouped(above)}/{grouped(below)}"])


def _chem(values: list[str], named: _Named) -> str:
    """Symbols alternate with their counts, and a charge may follow either."""
    if any(name != "link" and not name.isdecimal() for name in named):
        return LOST
    if values[0].isdecimal() and values[1].isdecimal():  # An isotope's two numbers.
        return LOST
    text = ""
    for value in values:
        if re.fullmatch(r"\d*[-+−–]", value):
            text += superscript(value)
        else:
            is_count = text and re.fullmatch(r"[\d.]+|\d*[nxy](?:[-+−]\d)?", value)
            text += subscript(value) if is_count else value
    return text


def _chem2(values: list[str], _: _Named) -> str:
    formula = re.sub(r"\((\d*[-+−])\)", r"^{\1}", values[0])
    formula = re.sub(r"(?<=[A-Za-z)\]])([+−-]\d)(?=$|\s)", r"^{\1}", formula)
    formula = formula.replace("\\s", "–").replace("\\d", "=").replace("\\t", "≡")
    formula = formula.replace("<->", "⇌").replace("->", "→")
    text = " ".join(map(species, formula.split()))
    return LOST if len(values) > 1 or re.search(r"[\\{}<>]", text) else text


def _date(values: list[str], _: _Named) -> str:
    year, month, day = [*values, "", ""][:3]
    month = calendar.month_name[int(month)] if month.isdecimal() else month
    return " ".join(filter(None, (day.lstrip("0"), month, year)))


def _as_of(values: list[str], named: _Named) -> str:
    words = "" if "bare" in named else "since " if "since" in named else "as of "
    words = words if "lc" in named else words.capitalize()
    return named.get("alt") or words + _date(values, named)


def _foreign(values: list[str], named: _Named) -> str:
    return named.get("text") or values[-1]


_PREFIXES = ("formatnum:", "pagename")
_WRITERS: dict[str, _Writer] = {
    **dict.fromkeys(_FIRST_VALUE.split(","), lambda values, _: values[0]),
    **dict.fromkeys(("convert", "cvt"), _convert),
    **dict.fromkeys(("frac", "fraction"), _fraction),
    **dict.fromkeys(("lang", "transl", "transliteration", "tlit"), _foreign),
    **dict.fromkeys(("birth date", "death date", "start date", "end date"), _date),
    **dict.fromkeys(
        ("circa", "c."), lambda values, _: " – ".join(f"c. {it}" for it in values) or "c."
    ),
    **dict.fromkeys(("e", "x10^"), lambda values, _: _power(values[0])),
    **dict.fromkeys(
        ("sqrt", "radic"), lambda values, _: LOST if values[1:] else f"√{grouped(values[0])}"
    ),
    **dict.fromkeys(
        ("ill", "interlanguage link"), lambda values, named: named.get("lt") or values[0]
    ),
    **dict.fromkeys(("us$", "usd"), lambda values, _: "US$" + "".join(values[:1])),
    "sfrac": lambda values, named: f"({_fraction(values, named)})",
    "val": _val,
    "chem": _chem,
    "chem2": _chem2,
    "as of": _as_of,
    "sic": lambda values, _: "".join(values),
    "sub": lambda values, _: subscript(values[0]),
    "sup": lambda values, _: superscript(values[0]),
    "10^": lambda values, _: f"10{superscript(values[0])}",
    "gaps": lambda values, named: LOST if len(named) > len(values) else "".join(values),
    "oldstyledate": lambda values, _: f"{values[0]} {values[1]}",
}
