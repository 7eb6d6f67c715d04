"""Words an order for its reader, and leaves out what the hands do not need."""

import re

from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.words import action_verb, as_sentence, numbers, significant, verbs

MOST_WORDS = 20  # that an instruction aims for

_NEGATIONS = {"not", "no", "never", "without", "avoid"}
_NEW_SUBJECT = re.compile(
    r"(?P<join>,? and(?: then)?|, then|,)(?: (?:after,|always|now|also))* "
    r"(?:(?:i|we|(?<=then )you)(?P<be>'m|'re| am| are)?(?:'ll| will| going to| gonna)?|let's)"
    r"(?: (?:just|then|now|also))* (?P<verb>\w+)",
    re.IGNORECASE,
)
_FIRST_PERSON = {
    "my": "your",
    "our": "your",
    "myself": "yourself",
    "i": "you",
    "we": "you",
    "i'm": "you're",
    "we're": "you're",
    "i've": "you've",
    "we've": "you've",
    "i am": "you are",
}
# A Roman numeral, as in "copper I oxide", follows no such word.
_SPEAKER = re.compile(
    r"(?i)\b(?:my(?:self)?|our|we(?:'re|'ve)?|i'm|i've|i am)\b"
    r"|(?:(?<=\bas )|(?<=\bso )|(?<=\bif )|(?<=\bthat )|(?<=\bwhen )|(?<=\bonce )|(?<=\bwhile )"
    r"|(?<=\buntil )|(?<=\bafter )|(?<=\bbefore ))i\b(?!')"
)
_FILLER = re.compile(
    r",(?: (?:u[mh]|erm?|you know|like|by the way|everybody|everyone|guys|folks|okay|obviously"
    r"|of course|like so))(?:,|(?=[.!]|$))|,? please(?=[,.!]|$)|(?<= and) just(?= )",
    re.IGNORECASE,
)
_PURPOSE = re.compile(r" to (\w+) (?:the|your|it|them|any|a)\b")
_FURTHER = re.compile(
    r"(?<!^)(?:\b(?:then|and|but|until|before|after|must|(?:needs?|has|have) to|step|job)\b|[,;])"
)
_SO = re.compile(
    r",? so (?:that )?(?:it|they|you|the)\b|,? (?:just )?like an? |, as (?:in|shown)\b"
)


def addressed(order: str) -> str:
    """ "Wash my hands, and I dry them" becomes "Wash your hands, and dry them"."""

    def without_subject(clause: re.Match[str]) -> str:
        word = clause["verb"].lower()
        verb = action_verb(word)
        is_plain = word.endswith("ing") if clause["be"] and verb != word else verb == word
        return f"{clause['join']} {verb}" if verb and is_plain else clause[0]

    order = _FILLER.sub("", _NEW_SUBJECT.sub(without_subject, order))
    return _SPEAKER.sub(lambda word: _FIRST_PERSON[word[0].lower()], order)


def in_step_with_the_first(rest: str) -> str:
    """The later verbs of "I'm tying it and hanging it up", once the first is an order."""

    def plain(more: re.Match[str]) -> str:
        verb = action_verb(more[2])
        return f"{more[1]}{verb}" if verb in verbs("concrete") else more[0]

    head, *tail = re.split(r"(?i)(?= (?:while|by|before|after|without)\b)", rest, maxsplit=1)
    opens = r"(?= (?:the|an?|it|them|my|some|in|on|off|out|up|down)\b)"
    return re.sub(rf"( and (?:then )?)(\w+ing){opens}", plain, head) + "".join(tail)


def without_reason(sentence: str) -> str:
    """Cut off why, unless that part holds a quantity, a negation or a further order."""
    purposes = [match for match in _PURPOSE.finditer(sentence) if action_verb(match[1]) == match[1]]
    return _cut(sentence, [*phrases.DISPENSABLE.finditer(sentence), *purposes])


def shortened(orders: list[str]) -> list[str]:
    """Without their reasons and, if they are still long, their purposes."""
    brief = [as_sentence(_cut(o, list(phrases.DISPENSABLE.finditer(o)))) for o in orders]
    if len(" ".join(brief).split()) <= MOST_WORDS:
        return brief
    return [as_sentence(_cut(without_reason(o), list(_SO.finditer(o)))) for o in brief]


def _cut(sentence: str, openings: list[re.Match[str]]) -> str:
    for start in sorted(opening.start() for opening in openings):
        reason = sentence[start:]
        further = _FURTHER.search(reason)
        if start and not (further or numbers(reason) or _NEGATIONS & set(significant(reason))):
            return sentence[:start]
    return sentence
