"""Supplies the verb that a brisk narrator or a caption leaves out: "Goggles on", "+ 5 g salt".

Only a verb that claims nothing is supplied, and only where the words leave one meaning.
"""

import re

from stepnote.pipeline.english.phrases import FINITE, PHENOMENON
from stepnote.pipeline.english.words import NUMBER_WORD, action_verb, verbs

_ENDS = r"(?=[,.!]|$| and\b| first\b| now\b| please\b)"
_WORN = re.compile(
    r"(?:(?:safety|lab|face) )?(?:goggles|glasses|specs|gloves|apron|mask|coats?|shield|visor"
    rf"|helmet|hard hat|ear defenders|lid|cap|cover|guard) (?:back )?on{_ENDS}",
    re.IGNORECASE,
)
_SWITCHED = re.compile(
    r"(?:the )?(power|mains|gas|water|heat|heating|burner|breaker|lights?|tap|engine|ignition|hob"
    rf"|oven|supply|pump|fan) ((?:back )?(?:on|off)){_ENDS}",
    re.IGNORECASE,
)
_TAKEN = re.compile(r"(off|out) comes? (the \w+(?: \w+)?)" + _ENDS, re.IGNORECASE)
_GOES = re.compile(
    r"(?P<thing>(?:[\w'.%-]+ ){1,7}?)(?:then |now |all |just )*(?:goes|go) "
    r"(?P<where>(?:straight |back |right )*"
    r"(?:in|into|onto|between|on(?= (?:the|top|your|that))"
    r"|(?P<past>over|under|a?round)(?= (?:the|his|her|their|your) ))"
    r"\b.*)",
    re.IGNORECASE,
)
_THERE_GOES = re.compile(
    r"(?P<where>(?:in|into|on|onto|over) (?:top |(?:the|your) (?:\w+ ){1,2}))(?:goes|go) "
    r"(?P<thing>[\w'.% -]*\w)\.?$",
    re.IGNORECASE,
)
_NO_THING = re.compile(
    r"(?i)\b(?:i|we|you|people|if|when|as|what|which|that|where|how|not|no|nothing|never|n't|to|will"
    r"|can|should|must|let's|so|sure|ensure|check)\b"
)
_COUNT = rf"(?:\d[\d.,/]*|(?:{NUMBER_WORD})(?:[ -](?:{NUMBER_WORD}))*|(?:half )?an?|a few|few)"
_MEASURE = (
    r"(?:ml|mils?|millilit\w+|lit(?:re|er)s?|cm3|cc|k?g|mg|(?:kilo|milli)?grams?|oz|ounces?|cups?"
    r"|tsp|tbsp|(?:tea|table)?spoon(?:ful)?s?|spatulas?)"
)
_DASH = r"(?:drops?|pinch(?:es)?|dash|dab|splash|squirt|smear|sprinkle)"
_AMOUNT = re.compile(
    rf"(?:about |roughly )?(?:{_COUNT} ?(?:level |heaped )?{_MEASURE}"
    rf"|(?:{_COUNT} )?(?:little |small )?"
    rf"(?P<dash>{_DASH})(?= of))\b (?:of )?(?P<rest>[^,.:;!]+)",
    re.IGNORECASE,
)
_INTO = re.compile(r"((?:[\w'.%-]+ ){1,3})(?:into|onto) ", re.IGNORECASE)


def with_its_verb(text: str, *, announced: bool) -> str | None:
    """`announced`: a "then" or the like shows that a step is meant."""
    if text.rstrip().endswith("?"):
        return None
    opened = text[0].lower() + text[1:] if re.match(r"A |[A-Z][a-z]+\b", text) else text
    if _WORN.match(text):
        return f"put {opened}"
    if switched := _SWITCHED.match(text):
        return f"turn the {switched[1].lower()} {switched[2].lower()}{text[switched.end() :]}"
    if taken := _TAKEN.match(text):
        return f"take {taken[2]} {taken[1].lower()}{text[taken.end() :]}"
    if added := re.match(r"\+ ?(?=\d)", text):
        return f"add {text[added.end() :]}" if _is_verbless(text) else None
    goes = _GOES.match(opened)
    if goes and _is_movable(goes["thing"].strip()) and (announced or not goes["past"]):
        return f"put {goes['thing']}{goes['where']}"
    if (there := _THERE_GOES.match(opened)) and _is_movable(there["thing"]):
        return f"put {there['thing']} {there['where'].strip()}"
    if (amount := _AMOUNT.match(text)) and _is_verbless(amount["rest"]):
        # With no place to go, it may be one of a list of what is needed.
        where = "into|onto|over" + ("|in|on|to" if amount["dash"] else "")
        if re.search(rf" (?:{where}) ", amount["rest"]):
            return f"{'add' if ' to ' in amount['rest'] else 'put'} {opened}"
        has_place = re.search(r" (?:in|on|at|is|per) ", amount["rest"])
        return f"add {opened}" if not has_place and (announced or amount["dash"]) else None
    into = _INTO.match(text)
    if into and _is_movable(thing := into[1].strip()) and _is_a_bare_name(thing):
        return f"put {opened}" if _is_verbless(text[into.end() :].partition(",")[0]) else None
    return None


def is_a_switch(text: str) -> bool:
    """In "Water off" and "Heat on" the first word is no verb."""
    return bool(_SWITCHED.match(text))


def _is_movable(thing: str) -> bool:
    """By a hand. "The current goes into the coil" is no step, and "it" may be anything."""
    is_named = thing.lower() not in ("it", "they", "this", "some", "most", "the rest")
    is_plain = not (_NO_THING.search(thing) or FINITE.search(thing))
    return is_named and is_plain and not PHENOMENON.search(thing)


def _is_a_bare_name(words: str) -> bool:
    """ "Long leg", and not "Sugar dissolves" or "Crystals grow"."""
    if re.search(r"(?i)^(?:the|this|an?) |[^su]s\b|ed\b|ing\b|ly\b|back\b", words):
        return False
    return not any(action_verb(word) for word in words.split()[-1:])


def _is_verbless(words: str) -> bool:
    later = words.split()[1:]
    inflected = (w for w in later if w.endswith("s") and action_verb(w) in verbs("changes"))
    return not (FINITE.search(words) or any(inflected))
