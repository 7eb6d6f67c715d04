"""Puts a step that is told as a fact into the imperative: "The flask is then weighed"."""

import re
from collections.abc import Callable

from stepnote.pipeline.english.phrases import PHENOMENON
from stepnote.pipeline.english.words import action_verb, is_past, verbs

MANNER = r"(?:(?:very |and )?(?:\w+ly|always),? )*"
_SOON = r"(?:(?:then|now|first|next|also|just|finally) )*"
_PASSIVE = re.compile(
    r"(?P<thing>(?!(?:(?! (?:is|are|was|were) ).)*\b(?:when|if|as|because|once|after|that|which"
    r"|not|no|never|often|sometimes|usually|what|how)\b)[^,]{2,100}?(?:, \w+ \w+)?) "
    r"(?P<how>(?:should|must|needs? to|has to|have to) be|(?:is|are) being|is|are|was|were|gets?) "
    rf"{_SOON}(?P<manner>{MANNER})(?P<verb>\w+)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_A_CLAUSE = re.compile(r"(?i)^(?:i|we|you|they(?!$)|it's|that's|there's)\b|\bsure\b")
_FURTHER = re.compile(rf"(,? and(?: then)?|, then|,) {_SOON}(?=\w)", re.IGNORECASE)
_SUBORDINATE = re.compile(r"(?i)\b(?:until|till|when|while|before|which|that|so|because|as|if)\b")
_TELLER = re.compile(rf"(?:i|we) {_SOON}({MANNER})(\w+)\b(.*)", re.IGNORECASE)
_DOER = re.compile(
    r"(?:s?he|the (?:\w+ )?(?:nurse|carer|caregiver|doctor|clinician|examiner|therapist|pharmacist"
    r"|dentist|midwife|rescuer|student|teacher|demonstrator|technician|researcher|operator|engineer"
    rf"|mechanic|chef|cook|user)) {_SOON}(?:(?:begins|starts) by )?({MANNER})(\w+(?:s|ing))\b(.*)",
    re.IGNORECASE,
)
_OWN_HANDS = re.compile(r"(?i)^((?:wash|clean|dry|saniti[sz]e|disinfect) )(?:his|her)(?= hands)")
_PRESENT = {"was": "is", "were": "are", "had": "has", "could": "can"}


def from_passive(text: str, *, announced: bool, report: bool) -> str | None:
    """`report`: the narration tells its steps as facts throughout."""
    passive = _PASSIVE.match(text)
    verb = passive and _done(passive["verb"])
    if not passive or not verb:
        return None
    how, thing = passive["how"].lower(), passive["thing"]
    if how in ("was", "were"):
        is_meant = report
    elif how in ("is", "are", "get", "gets"):
        is_meant = report or (verb in verbs("concrete") and announced)
        is_meant |= how in ("is", "are") and verb in verbs("events")
    else:
        is_meant = verb in verbs("concrete")
    is_a_state = verb == "leave" and not re.match(
        r" (?:to|for|in|on|over\w*|until)\b", passive["rest"]
    )
    if not is_meant or is_a_state or PHENOMENON.fullmatch(thing) or _A_CLAUSE.search(thing):
        return None
    it = "them" if how in ("are", "were", "get") else "it"
    rest = _later_verbs(passive["rest"], lambda word: (v := _done(word)) and f"{v} {it}")
    return _in_the_present(f"{passive['manner']}{verb} {_as_object(thing)}{rest}")


def from_past(text: str) -> str | None:
    """For "I weighed the salt and added it"."""
    told = _TELLER.match(text)
    if not told or not told[3].startswith(" ") or not (verb := _done(told[2])):
        return None
    rest = re.sub(r"(?i)(,? and(?: then)?|, then) (?:i|we) ", r"\1 ", told[3])
    return _in_the_present(f"{told[1]}{verb}{_later_verbs(rest, _done)}")


def from_third_person(text: str) -> str | None:
    """For "The nurse then cleans the skin"."""
    told = _DOER.match(text)
    if not told or not (verb := _doing(told[2])):
        return None
    rest = _later_verbs(told[3], lambda word: word.endswith("s") and _doing(word), needs_and=True)
    order = _OWN_HANDS.sub(r"\1your", f"{told[1]}{verb}{rest}")
    # "Her arm" may be the doer's or the patient's.
    return None if re.search(r"(?i)\b(?:his|her|him|s?he)\b", order) else order


def _doing(word: str) -> str | None:
    verb = action_verb(word)
    return verb if verb in verbs("concrete") or verb in verbs("reported") else None


def _done(word: str) -> str | None:
    return _doing(word) if is_past(word) else None


def _as_object(thing: str) -> str:
    if thing.lower() == "they":
        return "them"
    return thing[0].lower() + thing[1:] if re.match(r"A |[A-Z][a-z]+\b", thing) else thing


def _later_verbs(rest: str, plain: Callable[[str], object], *, needs_and: bool = False) -> str:
    """Turns the verbs that share the first one's subject, and any further passive clause."""
    done, position = "", 0
    for join in _FURTHER.finditer(rest):
        before, after = rest[position : join.start()], rest[join.end() :]
        if _SUBORDINATE.search(before) and not join[0].startswith(","):
            continue  # "until it bubbled and cleared"
        word, following = [*after.split(), ""][:2]
        word = word.rstrip(",.;!")
        if (verb := plain(word)) and _is_a_verb_here(join[1], after, following, needs_and):
            done += f"{before}{join[0]}{verb}"
            position = join.end() + len(word)
        elif "and" in join[1] and (clause := _next_clause(after)):
            return f"{done}{before}{join[0]}{clause}"
    return done + rest[position:]


def _next_clause(words: str) -> str | None:
    subject = re.split(r" (?:is|are|was|were) ", words)[0]
    return None if _FURTHER.search(subject) else from_passive(words, announced=True, report=True)


def _is_a_verb_here(join: str, after: str, following: str, needs_and: bool) -> bool:
    """Not the "distilled" of "salt and distilled water", or the "pads" of "gloves and pads"."""
    opens = re.match(
        r"(?:the|an?|it|them|some|in|into|on|onto|to|with|for|at|from|up|down|off|out|over|through"
        r"|by|under|first|again|once|twice|until|well|flat|dry|my|your|both|each|all|\w+ly|\d\S*)\b",
        following,
    )
    is_last = bool(re.match(r"\w+(?:[,.!]| and |$)", after))
    if needs_and:
        is_a_name = action_verb(after.split()[0]) in verbs("also nouns")
        return "and" in join and bool(opens or (following and not is_a_name))
    return bool(opens and join != ",") or is_last or bool(opens and following in ("the", "it", "a"))


def _in_the_present(order: str) -> str:
    return re.sub(rf"\b(?:{'|'.join(_PRESENT)})\b", lambda word: _PRESENT[word[0]], order)
