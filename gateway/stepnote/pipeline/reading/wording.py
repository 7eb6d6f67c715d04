"""Words a clause from the narrator's own words, by the reader's tags."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from stepnote.pipeline.reading.clause import Thing
from stepnote.pipeline.text.quantities import textbook
from stepnote.pipeline.text.words import (
    content,
    is_number,
    is_unit,
    lowered,
    negates,
    numbers,
    plain_verb,
    significant,
    stem,
    stems,
    verbs_of,
)
from stepnote.reader.tags import INSERTIONS, MOVED_VERB, STOPS, Item, Repair, Role, Tags

_PRIVATE = 0.3
_MAY_LACK = 0.08
_PLACING = ("add", "put", "use")
_PLACINGS = [INSERTIONS.index(verb) for verb in _PLACING]
_SURE = 0.7
_INSIDE = 0.3  # from which a word in the middle of an order is kept
_FILLER = 0.15  # in a quote, only what the reader is this sure of is left out from its middle
_ADDRESSED = {
    "my": "your",
    "our": "your",
    "myself": "yourself",
    "i": "you",
    "we": "you",
    "i'm": "you're",
    "we're": "you're",
    "i've": "you've",
    "we've": "you've",
}
_BEFORE_A_GERUND = ("by", "before", "after", "without", "while", "of", "for")
_NARRATOR = ("i", "i'm", "i've", "my", "myself")
_WORD = re.compile(r"""(?s)(["“(]*)(.*?)([.,;:!?…"”)]*)""")


@dataclass(frozen=True)
class Token:
    text: str
    kept: float
    repair: Repair = Repair.NONE
    is_plain: bool = False
    insertion: str = ""
    lacks: str = ""  # what is put in, if it opens an order and is no verb
    lacks_odds: float = 0
    item: Item = Item.NONE
    is_private: bool = False

    @property
    def word(self) -> str:
        return _parts(self.text)[1]

    @property
    def stop(self) -> str:
        return _parts(self.text)[2]


def tokens_of(texts: Sequence[str], tags: Tags) -> list[Token]:
    """Captions with no punctuation get the reader's."""
    is_bare = sum(bool(_parts(text)[2]) for text in texts) <= len(texts) / 40
    stops = [
        STOPS[stop] * (is_bare and not _parts(t)[2])
        for t, stop in zip(texts, tags.best("stop"), strict=True)
    ]
    lacking = [
        INSERTIONS[1 + int(odds[1:].argmax())]
        if odds[1:].sum() >= _MAY_LACK
        else _PLACING[int(odds[_PLACINGS].argmax())] * bool(numbers(text))
        for text, odds in zip(texts, tags.odds("insert"), strict=True)
    ]
    answers = (tags.best(head) for head in ("repair", "plain", "insert", "item"))
    rows = zip(
        texts,
        stops,
        tags.yes("kept"),
        tags.yes("private"),
        lacking,
        tags.odds("insert")[:, 0],
        *answers,
        strict=True,
    )
    return [
        Token(
            text=text + stop,
            kept=float(kept),
            repair=Repair(repair),
            is_plain=bool(plain),
            insertion=INSERTIONS[insert],
            lacks=lacks,
            lacks_odds=float(1 - whole),
            item=Item(item),
            is_private=bool(private > _PRIVATE),
        )
        for text, stop, kept, private, lacks, whole, repair, plain, insert, item in rows
    ]


def as_said(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if not token.is_private)


def worded(tokens: Sequence[Token], role: Role) -> str:
    is_order = role in (Role.STEP, Role.NOT_MEANT)
    places = kept_places(tokens, role)
    if is_order and places:
        tokens = _with_a_verb(tokens, places)
        places = kept_places(tokens, role)
    # In "bring it to my desk" the narrator is somebody else, and in "I wash my hands" is not.
    is_doer = any(t.word.lower().split("'")[0] == "i" for t in tokens[: places[0] if places else 0])
    words: list[str] = []
    for place, following in pairwise([*places, len(tokens)]):
        token = tokens[place]
        opening, word, stop = _parts(token.text)
        if any(t.stop and t.kept >= 0 for t in tokens[place + 1 : following]):
            stop = stop.strip(",") if _goes_on(tokens, following) else stop  # an aside's comma
        is_gerund = bool(words) and words[-1].lower() in _BEFORE_A_GERUND
        word = plain_verb(word) if token.is_plain and is_order and not is_gerund else word
        if is_order or role is Role.LIMIT:
            if is_order and not token.item and (is_doer or word.lower() not in _NARRATOR):
                word = _ADDRESSED.get(word.lower(), word)
            if token.insertion not in ("", MOVED_VERB):
                words.append(token.insertion)
                word = lowered(word)
        if words and not words[-1].endswith(tuple(".?!")) and place and tokens[place - 1].stop:
            word = lowered(word)
        if words and word.lower() == words[-1].lower() and not significant(word):
            words.pop()  # a stammer, or an article that a slip and its fix both had
        words.append(opening + word + (stop.replace("?", ",") if words[:1] == ["if"] else stop))
    text = " ".join(words)
    if is_order and (moved := _with_verb_moved([tokens[place] for place in places], words)):
        text = moved
    return textbook(text).strip(" ,;:.!…-–—")


def _with_a_verb(tokens: Sequence[Token], places: Sequence[int]) -> list[Token]:
    """The reader's odds of supplying one are shared among several, so none may win alone."""
    first, supplied = tokens[places[0]], list(tokens)
    has_one = first.is_plain or (first.word.lower() in verbs_of(first.word) and not first.item)
    if not (has_one or any(tokens[place].insertion for place in places)):
        supplied[places[0]] = replace(first, insertion=first.lacks)
    if supplied[places[0]].insertion in _PLACING:  # it takes the place of "can go"
        return [
            replace(t, kept=0) if 0 < t.kept < _SURE and verbs_of(t.word) else t for t in supplied
        ]
    return supplied


def supplied_odds(tokens: Sequence[Token], places: Sequence[int]) -> float:
    """That the order lacks the verb which it is given; 1 if it has the narrator's own."""
    first = _with_a_verb(tokens, places)[places[0]] if places else None
    return first.lacks_odds if first and first.insertion in _PLACING else 1


def kept_places(tokens: Sequence[Token], role: Role) -> list[int]:
    shown = [n for n, token in enumerate(tokens) if not token.is_private]
    least = _INSIDE if role in (Role.WARNING, Role.LIMIT) else 0.5
    kept = [n for n in shown if tokens[n].kept >= least]
    if role in (Role.STEP, Role.NOT_MEANT, Role.DETAIL, Role.EQUIPMENT):
        inside = (n for n in shown if kept and kept[0] <= n <= kept[-1])
        return [n for n in inside if tokens[n].kept >= _INSIDE or _links(tokens, n)]
    if not kept:
        return [n for n in shown if role in (Role.WARNING, Role.LIMIT) and tokens[n].kept >= 0]
    # Without its "never", or the words that name a mistake, a warning would be an order.
    denials = [n for n in shown if negates(tokens[n].word) and tokens[n].word.lower() != "no"]
    first = min(kept[:1] + denials[:1]) if role in (Role.WARNING, Role.LIMIT) else kept[0]
    return [
        n
        for n in shown
        if first <= n <= kept[-1]
        and (tokens[n].kept >= _FILLER or (tokens[n].kept >= 0 and (n < kept[0] or n in denials)))
    ]


def _links(tokens: Sequence[Token], place: int) -> bool:
    """Whether it is a word such as "from", without which the kept ones after it would mislead."""
    word, is_before_kept = tokens[place].word, tokens[place + 1].kept >= 0.5
    is_link = bool(significant(word)) and not content(word)
    return is_link and is_before_kept and tokens[place].kept >= _MAY_LACK


def things_in(tokens: Sequence[Token]) -> tuple[Thing, ...]:
    things = []
    for first, token in enumerate(tokens):
        if token.item is Item.NONE or token.kept < 0.5 or _carries_on(tokens, first):
            continue
        after = first + 1
        while after < len(tokens) and _carries_on(tokens, after):
            after += 1
        name = " ".join(t.word for t in tokens[first:after] if not t.is_private and t.kept >= 0)
        if re.search(r"[^\W\d]{2}", name):
            before = [t for t in tokens[max(first - 9, 0) : first] if t.kept >= 0.5]
            things.append(Thing(textbook(lowered(name)), _amount(before)))
    return tuple(things)


def _carries_on(tokens: Sequence[Token], place: int) -> bool:
    before = tokens[max(place - 1, 0)]
    return bool(place and tokens[place].item is Item.LATER and before.item and not before.stop)


def _amount(before: Sequence[Token]) -> str | None:
    """The "25 cm³" of "25 cm³ of the", as it stands just before a thing."""
    last = max((n for n, token in enumerate(before) if token.stop or token.item), default=-1)
    words = textbook(" ".join(token.word for token in before[last + 1 :])).split()
    while words and words[-1].lower() in ("of", "the", "your", "our", "my"):
        words.pop()
    measures = [bool(s) and (is_number(s[0]) or is_unit(s[0])) for s in map(stems, words)]
    links = ("a", "an", "and", "or", "to", "of")
    first = len(words)
    while first and (measures[first - 1] or words[first - 1].lower() in links):
        first -= 1
    numbered = [n for n in range(first, len(words)) if is_number(stem(words[n]))]
    return " ".join(words[numbered[0] :]) if numbered and measures[-1] else None


def _goes_on(tokens: Sequence[Token], place: int) -> bool:
    """Whether the words after an aside need no comma: not a list's, nor a correction's."""
    return place < len(tokens) and not (tokens[place].item or tokens[place].word == "not")


def _with_verb_moved(kept: Sequence[Token], words: list[str]) -> str | None:
    """ "The flask rinse" becomes "rinse the flask"."""
    target = next((n for n, token in enumerate(kept) if token.insertion == MOVED_VERB), None)
    if target is None or len(words) != len(kept):
        return None
    verb = next((n for n in range(target + 1, len(kept)) if kept[n].is_plain), None)
    if verb is None:
        return None
    _, word, stop = _parts(words[verb])
    subject = " ".join([lowered(words[target]), *words[target + 1 : verb]]) + stop
    return " ".join([*words[:target], word, subject, *words[verb + 1 :]])


def in_place_of(slip: Sequence[Token], fix: Sequence[Token], stop: str) -> list[Token]:
    """The fix, with what belongs to the slip's place in its sentence."""
    tokens = [replace(token, kept=1.0, repair=Repair.NONE) for token in fix]
    tokens[0] = replace(
        tokens[0],
        text=lowered(tokens[0].text),
        insertion=slip[0].insertion,
        lacks=slip[0].lacks,
        lacks_odds=slip[0].lacks_odds,
    )
    tokens[-1] = replace(tokens[-1], text=tokens[-1].word + stop)
    return tokens


def _parts(text: str) -> tuple[str, str, str]:
    opening, word, stop = _WORD.fullmatch(text).groups()  # type: ignore[union-attr]  # it fits all
    return opening, word, stop
