"""Finds the sentences in speech that was written down without punctuation."""

import re

from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.orders import as_order
from stepnote.pipeline.english.words import action_verb, content, verbs

_TURN = re.compile(
    r" (?=(?:and then|and now|after that|(?<!and )(?:then|now|next(?! to)|finally))\b )"
)
_VERB_AND_OBJECT = re.compile(r" (?=([a-z]+) (?:the|an?|your|it|them|some)\b)")
_STATEMENT = re.compile(r"\b(?:is|are|should be|must be|will be) \w+")
# After these, a noun may be the subject of the next verb: "let the steam heat the lid".
_LEADS_ON = re.compile(
    r"(?i)\b(?:let\w*|make|sure|have|help|watch|see|check|until|so|that|which|because|while|when|if|as"
    r"|i|we|you|they|people|what|how)\b"
)


def turns(text: str) -> list[str]:
    """Cut before each "then", "next" and the like."""
    return _TURN.split(text)


def run_on_sentences(text: str) -> list[str]:
    """Cut where a complete clause runs straight into an order. In doubt, nothing is cut."""
    if re.search(r"[.,;:!?]", text):
        return [text]
    for cut in _VERB_AND_OBJECT.finditer(text):
        head, rest = text[: cut.start()], text[cut.end() :]
        if cut[1] not in verbs("concrete") or not _can_end_here(head):
            continue
        first, *others = run_on_sentences(rest)
        if as_order(head) or _STATEMENT.search(head):
            return [f"{head}.", first, *others]
        if (opening := head.split()[0]).endswith("ing") and action_verb(opening):
            return [f"{head}, {first}", *others]
    return [text]


def _can_end_here(head: str) -> bool:
    *before, last = head.split()
    warns = (phrases.PROHIBITION, phrases.MISTAKE, phrases.TRIAL, phrases.CORRECTION, _LEADS_ON)
    is_ending = last in ("up", "down", "out", "off", "it") or (content(last) and last[-2:] != "ly")
    return len(before) >= 2 and bool(is_ending) and not any(kind.search(head) for kind in warns)
