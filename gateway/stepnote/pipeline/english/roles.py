"""Decides what one sentence is for, from its own words."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from stepnote.document import Cue
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.corrections import corrects_itself, mended
from stepnote.pipeline.english.orders import as_order, may_instruct, recounts_an_action
from stepnote.pipeline.english.words import action_verb, as_sentence, content, verbs

MISTAKE = "this may be a mistake, or be taken back"
CORRECTED = "the narrator corrects this"
ASIDE = "this may be no part of the procedure"
RECOUNTED = "this tells what was done, which may not be what to do"
UNCLEAR = "this seems to say what to do, but not plainly"

_CLAUSE = re.compile(r"[,;:] (?:and |but |so |then )?| (?:and|but|so) | [–—-] ")
_FORBIDS = re.compile(
    r"(?i)(?:please )?(?:never|don't|do not) (?!worry|mind|be |know|\w+s\b)\w+ \w"
)
_TO_A_BYSTANDER = re.compile(r"[a-z], (?:(?:Mrs?|Ms|Dr)\.? )?[A-Z][a-z]+[.!]$| for me\b")
_REFERS = re.compile(
    r"(?i)\b(?:do|doing|done|try|copy) (?:this|that|it)\b"
    r"|^(?:it|th(?:is|at))(?:'s| is| was) (?:\w+ )?(?:wrong|incorrect)\b"
)
_WENT_WRONG = re.compile(
    r"(?i)\b(?:but|at first|initially|originally|once,|yesterday|another group|as shown here"
    r"|spoil\w+|ruin\w+|destroy\w+|damag\w+|fail\w*|lost|cracked\.|discarded\."
    r"|and it (?:broke|burst|blew))"
)


class Role(Enum):
    ORDER = auto()
    DOUBT = auto()  # may be an order or its opposite: it is quoted, and its step flagged
    WARNING = auto()
    EXPLANATION = auto()
    REMARK = auto()
    CHATTER = auto()


class Gist(Enum):
    """A guess at a sentence's purpose. It can cast doubt on an order, and never make one."""

    ORDINARY = "ordinary"
    RETRACTS = "retracts"
    FORESHADOWS = "foreshadows"
    LIMITS = "limits"
    CHATTER = "chatter"


@dataclass(frozen=True)
class Sentence:
    start: float
    end: float
    text: str
    role: Role
    order: str = ""  # for an ORDER, its words in the imperative
    doubt: str = ""  # for a DOUBT, why; for an ORDER, CORRECTED or RECOUNTED if it was
    on_screen: bool = False  # it is a caption, and nobody says it
    unsure: tuple[str, ...] = ()  # a caption's words that may be misread

    @property
    def acts(self) -> bool:
        return self.role in (Role.ORDER, Role.DOUBT)

    def doubted(self, why: str) -> "Sentence":
        return replace(self, role=Role.DOUBT, order="", doubt=why)


def read_sentence(cue: Cue, gist: Gist, *, report: bool = False) -> Sentence:
    text = _without_chatter(cue.text)
    if not text and _is_handiwork(cue.text):
        return Sentence(cue.start, cue.end, as_sentence(cue.text), Role.DOUBT, doubt=ASIDE)
    # "Don't do that" names nothing, and says a great deal.
    takes_back = (phrases.CORRECTION, phrases.MISTAKE, phrases.TRIAL, phrases.PROHIBITION)
    if not content(text) and not any(kind.search(text) for kind in takes_back):
        return Sentence(cue.start, cue.end, cue.text, Role.CHATTER)
    sentence = Sentence(cue.start, cue.end, as_sentence(text), Role.REMARK)
    if corrects_itself(text):
        right = mended(text)
        if right and (read := _classified(sentence, right, report)).role is Role.ORDER:
            return replace(read, doubt=CORRECTED)
        return sentence.doubted(CORRECTED)
    read = _classified(sentence, text, report)
    if gist is Gist.LIMITS:  # that is about a neighbour, and leaves its own words as they are
        gist = Gist.ORDINARY
    if read.role is Role.ORDER and gist is not Gist.ORDINARY and not _is_plain(read, gist):
        return read.doubted(ASIDE if gist is Gist.CHATTER else MISTAKE)
    if read.role is Role.REMARK and gist is Gist.CHATTER and phrases.PERSON.search(text):
        return replace(read, role=Role.CHATTER)
    if read.role is Role.REMARK and gist is Gist.ORDINARY and may_instruct(text):
        return read.doubted(UNCLEAR)  # otherwise a step would be lost without a word
    return read


def names_an_action(text: str, *, concrete: bool = False) -> bool:
    named = {action_verb(word) for word in re.findall(r"\w+", text)} - {None}
    return bool(named.intersection(verbs("concrete")) if concrete else named)


def points_elsewhere(text: str) -> bool:
    """Whether the mistake is in a neighbouring sentence: "Here is what not to do"."""
    rest = phrases.MISTAKE.sub("", text)
    refers = _REFERS.search(text) or phrases.SLIP.match(text)
    return bool(phrases.ANNOUNCES.search(rest) or refers) or not names_an_action(
        rest, concrete=True
    )


def _is_plain(order: Sentence, gist: Gist) -> bool:
    """One clause that commands has no room to take anything back."""
    if gist is Gist.CHATTER:
        return False
    return not (_CLAUSE.search(order.order) or phrases.PERSON.search(order.order))


def _without_chatter(text: str) -> str:
    """Keep the order or warning in "Hi, first rinse the flask, and remember to subscribe"."""
    if phrases.MISTAKE.search(text) or phrases.CORRECTION.search(text) or not _is_chatter(text):
        return text
    if phrases.TO_THE_MACHINE.search(text):
        return ""
    edges = [0, *(edge for cut in _CLAUSE.finditer(text) for edge in cut.span()), len(text)]
    kept: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        clause = text[start:end]
        if _is_chatter(clause):
            if kept:
                break
        elif kept or _is_practical(clause):
            kept.append((start, end))
    return text[kept[0][0] : kept[-1][1]] if kept else ""


def _is_chatter(text: str) -> bool:
    kinds = (phrases.CHATTER, phrases.INTRODUCTION, phrases.TO_THE_MACHINE)
    return any(kind.search(text) for kind in kinds)


def _is_handiwork(text: str) -> bool:
    """A phrase that is usually chatter may stand in a real step: "Glue it with a friend"."""
    verb = (as_order(text) or "").partition(" ")[0].lower()
    return verb in verbs("concrete") and verb not in verbs("on screen")


def _is_practical(clause: str) -> bool:
    if order := as_order(clause):
        return order.split()[0].lower() in verbs("concrete")
    return bool(phrases.HARM.search(clause) or re.match(r"(?i)never|be careful", clause))


def _classified(sentence: Sentence, text: str, report: bool) -> Sentence:
    order = as_order(text)
    if report and not order and (retold := as_order(text, report=True)):
        if _WENT_WRONG.search(text) or phrases.MISTAKE.search(text) or phrases.HARM.search(text):
            return sentence.doubted(MISTAKE)
        # A story is told in the same words as a method, so the teller's own is still flagged.
        doubt = RECOUNTED if re.search(r"\b(?:I|[Ww]e) ", text) else ""
        return replace(sentence, role=Role.ORDER, order=retold, doubt=doubt)
    if phrases.MISTAKE.search(text):
        shown = order or recounts_an_action(text) or points_elsewhere(text)
        return sentence.doubted(MISTAKE) if shown else replace(sentence, role=Role.WARNING)
    if phrases.TRIAL.search(text):
        return sentence.doubted("this may be tried only to show what happens")
    if order:
        threatens = phrases.HARM.search(text) or phrases.BAD_OUTCOME.search(text)
        outcome = phrases.OUTCOME.search(order)
        unwanted = outcome and not phrases.INTENDED.search(order[outcome.start() :])
        imagined = phrases.IMAGINED.search(order)
        if unwanted or imagined or (threatens and phrases.CONSEQUENCE.search(text)):
            return sentence.doubted("this may be a warning, worded as an order")
        if re.search(r"(?i)\b(?:not|never|no|don't)\W*$", order):
            return sentence.doubted(MISTAKE)
        if _TO_A_BYSTANDER.search(order):
            return sentence.doubted(ASIDE)
        return replace(sentence, role=Role.ORDER, order=order)
    forbids = _FORBIDS.match(text) or (phrases.PROHIBITION.search(text) and names_an_action(text))
    if forbids or phrases.HARM.search(text) or phrases.CAUTION.search(text):
        return replace(sentence, role=Role.WARNING)
    if recounts_an_action(text):
        return sentence.doubted(RECOUNTED)
    explains = phrases.EXPLANATION.search(text)
    return replace(sentence, role=Role.EXPLANATION) if explains else sentence
