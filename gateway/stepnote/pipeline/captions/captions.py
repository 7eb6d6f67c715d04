"""Picks the captions out of all the text in a stretch: no logos, labels, timers or menus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from stepnote.pipeline.captions import wording
from stepnote.pipeline.captions.showings import INTERVAL, Showing, time_on_screen
from stepnote.pipeline.records import Caption
from stepnote.pipeline.text.words import content, is_number, is_unit, negates, stems
from stepnote.reader.tags import Role

_SMALLEST = 0.028  # of the frame's shorter side
_SMALL_PRINT = 0.55  # of the size of the other captions
_LARGE = 0.08
_PERMANENT = 0.6  # of the stretch
_LONG = 15.0
_NEXT = 3.0  # seconds within which a caption may carry on another
_MARKING = re.compile(r"(?i)[\d.,]+ ?(?:ml|l|cc|cm3)")  # as on glassware
_CROSSED_OUT = "it is crossed out on the screen"
_AMOUNT_ALONE = "the screen says what to use, and not what to do"
_MARKED = "the screen may mark it as a mistake"


@dataclass
class Candidate:
    showing: Showing
    text: str
    start: float
    end: float
    unsure: list[str]
    doubt: str = ""
    role: Role = Role.CHATTER  # when it is read alone


def overlaid(showings: Sequence[Showing], length: float) -> list[Candidate]:
    """What is set as a caption is, in any language: large, level and still, and not for ever."""
    found = []
    for showing, total in zip(showings, time_on_screen(showings), strict=True):
        block = showing.block
        text = wording.sentence_of([line.text for line in block.lines])
        is_set = showing.is_steady and all(line.is_level for line in block.lines)
        if not is_set or block.is_clutter or block.size < _SMALLEST or not re.search(r"\w", text):
            continue
        is_permanent = total >= max(_LONG, _PERMANENT * length)
        # A watermark may read like an order ("Cook with Ana"), but is seldom a whole sentence.
        if is_permanent and len(text.split()) <= 5 and not text.endswith("."):
            continue
        if showing.first == showing.last and " " not in text and not wording.is_a_bad_sign(text):
            continue
        found.append(Candidate(showing, text, showing.start, showing.end, showing.unsure))
    return found


def instructive(candidates: Sequence[Candidate], showings: Sequence[Showing]) -> list[Caption]:
    """The English candidates that are captions, as sentences. None, unless some instruct."""
    sure = [candidate for candidate in candidates if _instructs(candidate)]
    sure = [c for c in sure if c.role is Role.WARNING or not _is_furniture(c, sure)]
    if len({c.text for c in sure}) == 1 and _is_brief(sure[0].text):
        sure = []
    amounts = [c for c in candidates if _is_an_amount(c.text) and not _is_listed(c, candidates)]
    models = sure or [c for c in amounts if len({o.text for o in _set_like(c, amounts)}) >= 3]
    if not models:
        return []
    usual = median(c.showing.block.size for c in models for _ in c.text.split())
    kept: list[Candidate] = []
    for candidate in candidates:
        last = kept[-1] if kept and candidate.start - kept[-1].end <= _NEXT else None
        is_small = candidate.showing.block.size < _SMALL_PRINT * usual
        if candidate not in sure and _is_furniture(candidate, models):
            continue
        candidate.doubt = _doubt(candidate, showings)
        if last and _carries_on(last, candidate, is_small):
            last.text = wording.joined(last.text, candidate.text)
            last.end = max(last.end, candidate.end)
            last.unsure += candidate.unsure
            last.doubt = last.doubt or candidate.doubt
        elif _is_a_sign_alone(candidate, sure):
            kept.append(candidate)
        elif is_small:
            continue
        elif candidate in sure or (len(candidate.text.split()) >= 4 and _is_prose(candidate.text)):
            kept.append(candidate)
        elif _MARKING.fullmatch(candidate.text):
            continue
        elif _set_like(candidate, models) and candidate.role is not Role.WARNING:
            if candidate in amounts:
                candidate.doubt = candidate.doubt or _AMOUNT_ALONE
            kept.append(candidate)
    return _in_turn(kept)


def _instructs(candidate: Candidate) -> bool:
    text, showing = candidate.text, candidate.showing
    role = candidate.role
    if role in (Role.WARNING, Role.LIMIT):
        return len(text.split()) > 2 or not text.istitle()  # "Safety Glass" is a label
    if role not in (Role.STEP, Role.NOT_MEANT) or _is_an_amount(text):
        return False
    # Buttons and brands are a word or two as well: "Save", "Quick Mix".
    is_brief = _is_brief(text)
    if is_brief and (showing.block.size < _LARGE or (showing.block.text.istitle() and " " in text)):
        return False
    return showing.last > showing.first or not is_brief


def _is_brief(text: str) -> bool:
    return len(text.split()) < 3 and not text.endswith((".", "!"))


def _is_a_sign_alone(candidate: Candidate, captions: Sequence[Candidate]) -> bool:
    """A card such as "The wrong way" is about the captions before or after it."""
    beside = (c for c in captions if c.start < candidate.end and candidate.start < c.end)
    return wording.is_a_bad_sign(candidate.text) and not any(beside)


def _is_prose(text: str) -> bool:
    small = re.search(r"(?i)\b(?:the|an?|is|are|it|this|you|we|will|to)\b", text)
    return bool(small or text.endswith((".", "!", "?")))


def _is_an_amount(text: str) -> bool:
    words = stems(text)
    things = [word for word in words if word.isalpha() and len(word) > 2 and not is_unit(word)]
    return bool(words and is_number(words[0]) and things)


def _is_listed(candidate: Candidate, candidates: Sequence[Candidate]) -> bool:
    """Amounts that are shown together are a list of what is needed, or a scale, and no steps."""
    together = [c for c in candidates if c.start == candidate.start and _is_an_amount(c.text)]
    return len(together) > 2 or len(candidate.showing.block.lines) > 2


def _set_like(candidate: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    return [other for other in others if other.showing.block.is_set_like(candidate.showing.block)]


def _is_furniture(candidate: Candidate, captions: Sequence[Candidate]) -> bool:
    """A label or a banner stays while captions come and go. In a growing list, nothing goes."""
    own = candidate.showing
    passing = [c.showing for c in captions if own.first <= c.showing.first < own.last]
    gone = {other.last for other in passing if other.last < own.last - INTERVAL}
    return len(gone) >= 2 or bool(gone and len(passing) > 1 + (candidate in captions))


def _carries_on(last: Candidate, candidate: Candidate, is_small: bool) -> bool:
    above, block = last.showing.block, candidate.showing.block
    is_under = block.box[1] - above.box[1] > 0 and block.box[1] - above.box[3] < 1.5 * above.size
    return (is_under or not is_small) and wording.continues(last.text, candidate.text)


def _doubt(candidate: Candidate, showings: Sequence[Showing]) -> str:
    """Signs count whatever their size, slant or length of stay, since they only cast doubt."""
    own = candidate.showing
    if own.is_struck_out or wording.is_crossed(own.block.text):
        return _CROSSED_OUT
    words = content(own.block.text)
    for other in showings:
        if other is own or other.first > own.last + INTERVAL or other.last < own.first - INTERVAL:
            continue
        text = other.block.text
        together = other.first <= own.last and own.first <= other.last
        if together and not other.block.is_clutter and wording.is_a_bad_sign(text):
            return _MARKED
        # The same words after a "don't": that line came later, or was not found in every frame.
        if negates(text) and content(text)[-len(words) :] == words:
            return "" if negates(own.block.text) else _MARKED
    return ""


def _in_turn(kept: Sequence[Candidate]) -> list[Caption]:
    """Captions that appear together share their time, so that no two overlap."""
    groups = [list(group) for _, group in groupby(kept, key=lambda candidate: candidate.start)]
    captions = []
    for group, following in zip(groups, [*groups[1:], None], strict=False):
        start, end = group[0].start, max(candidate.end for candidate in group)
        share = (min(end, following[0].start if following else end) - start) / len(group)
        captions += [
            Caption(
                start=max(round(start + place * share, 2), 0),
                end=round(start + (place + 1) * share, 2),
                text=wording.finished(candidate.text),
                unsure=tuple(candidate.unsure),
                doubt=candidate.doubt,
            )
            for place, candidate in enumerate(group)
        ]
    return captions
