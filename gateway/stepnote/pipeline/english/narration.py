"""Reads the sentences together, since the next one may take an order back."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from stepnote.document import Cue
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.corrections import disagree
from stepnote.pipeline.english.limits import Side, leans_on_a_case, limited_by
from stepnote.pipeline.english.orders import as_order
from stepnote.pipeline.english.roles import (
    ASIDE,
    CORRECTED,
    MISTAKE,
    UNCLEAR,
    Gist,
    Role,
    Sentence,
    names_an_action,
    points_elsewhere,
    read_sentence,
)
from stepnote.pipeline.english.words import content, numbers, quantities, verbs

_MISTAKE_LASTS = 45.0  # seconds for which "here is the wrong way" holds, unless it is ended
_JUST_SAID = 15.0  # how far "don't do that" reaches
_SENTENCES_BACK = 6
_ANOTHER = re.compile(r"(?i)\bthe (?:new|old|other|next) ")
_PASSIVE = re.compile(r"^(?:(?!\b(?:until|when|once|if|that)\b).)* (?:is|are) (?:\w+ )?\w+ed\b")
_PLAN = re.compile(
    r"(?i)\b(?:we|i)(?:'ll| will|(?:'re|'m| are| am) (?:going to|gonna)) (?:make|build|create)\b"
)


def read_narration(cues: Sequence[Cue], gists: Sequence[Gist] | None = None) -> list[Sentence]:
    """`cues` hold a sentence each, and `gists` a guess for each."""
    gists = gists or [Gist.ORDINARY] * len(cues)
    own = _each_alone(cues, gists)
    # Before any step, "we will make a lamp" tells the aim.
    first = next((place for place, sentence in enumerate(own) if sentence.acts), None)
    if first is not None and _PLAN.search(own[first].text) and not quantities(own[first].text):
        own[first] = replace(own[first], role=Role.CHATTER, order="")
    narration = _Narration(list(own))
    for place, (sentence, gist) in enumerate(zip(own, gists, strict=True)):
        text = sentence.text
        if phrases.TO_THE_MACHINE.search(text) or phrases.SPONSOR.search(text):
            narration.doubt_later(place, ASIDE, _JUST_SAID, among=(Role.ORDER, Role.REMARK))
        elif phrases.LIST_OF_BANS.search(text):
            narration.doubt_later(place, MISTAKE, _MISTAKE_LASTS)
        elif phrases.OFFER.search(text) and sentence.role is Role.CHATTER:
            narration.doubt_the_pitch(place)
        elif sentence.doubt == CORRECTED and sentence.role is Role.DOUBT:
            narration.spread_correction(place)
        elif sentence.role is Role.DOUBT and phrases.HABIT.search(text):
            narration.spread_habit(place)
        elif sentence.role is Role.DOUBT and phrases.MISTAKE.search(text):
            narration.spread_mistake(place)
        elif sentence.role is Role.DOUBT and phrases.TRIAL.search(text):
            narration.doubt_later(place, sentence.doubt, _JUST_SAID, most=1)
        elif sentence.role is not Role.ORDER:
            if phrases.HISTORY.search(text):
                narration.doubt_later(place, "this may be how it once was done", _JUST_SAID, most=1)
            narration.spread_gist(place, gist)
            narration.compare_quantities(place)
    for place, (sentence, gist) in enumerate(zip(own, gists, strict=True)):
        sides = limited_by(
            sentence.text, is_order=bool(sentence.order), seems_to=gist is Gist.LIMITS
        )
        narration.spread_limit(place, sides)
        narration.name_the_case(place)
    return narration.sentences


def _each_alone(cues: Sequence[Cue], gists: Sequence[Gist]) -> list[Sentence]:
    """ "The flask was weighed" is a step only where most steps are told that way."""
    plain = [read_sentence(cue, gist) for cue, gist in zip(cues, gists, strict=True)]
    reported = [
        sentence if sentence.order else read_sentence(cue, gist, report=True)
        for sentence, cue, gist in zip(plain, cues, gists, strict=True)
    ]
    # A passive that is plain enough to count anywhere is still a sign of a report.
    direct = sum(bool(s.order) and not _PASSIVE.search(s.text) for s in plain)
    told = sum(bool(sentence.order) for sentence in reported) - direct
    talk = sum(sentence.role is not Role.CHATTER for sentence in plain)
    return reported if told >= max(3, direct, talk / 4) else plain


def is_procedure(sentences: Sequence[Sentence], duration: float) -> bool:
    """False for a video that is mostly talk, and hardly ever tells the hands what to do."""
    talk = [sentence for sentence in sentences if sentence.role is not Role.CHATTER]
    if len(talk) < 5 or sum(s.end - s.start for s in talk) < duration / 3:
        return True
    # Lecturers seldom measure anything out, so such an order counts for more.
    measured = sum(bool(quantities(s.order)) for s in talk if _handles_something(s))
    practical = sum(_handles_something(sentence) for sentence in talk) + 2 * measured
    return practical >= len(talk) * (0.05 if practical >= 4 else 0.12)


def _handles_something(sentence: Sentence) -> bool:
    if sentence.role is Role.ORDER:
        verb = sentence.order.split()[0].lower()
        wields = re.search(r" to (\w+)", sentence.order)  # "use a match to light it"
        is_concrete = verb not in verbs("general") or (wields and wields[1] in verbs("concrete"))
        return bool(is_concrete or numbers(sentence.order))
    warns = sentence.role in (Role.DOUBT, Role.WARNING) and sentence.doubt != UNCLEAR
    return warns and names_an_action(sentence.text, concrete=True)


class _Narration:
    """Spreads doubt from a sentence to the orders that it may be about."""

    def __init__(self, sentences: list[Sentence]) -> None:
        self.sentences = sentences

    def spread_mistake(self, place: int) -> None:
        text = self.sentences[place].text
        if not points_elsewhere(text):
            return
        back = phrases.POINTS_BACK.search(text)
        ahead = not phrases.SLIP.match(text) and phrases.POINTS_AHEAD.search(text)
        if not ahead or (back and not phrases.ANNOUNCES.search(text)):
            self.doubt_earlier(place, MISTAKE, most=2)
        if (ahead or not back) and not phrases.RIGHT_WAY.search(phrases.MISTAKE.split(text)[-1]):
            self.doubt_later(place, MISTAKE, _MISTAKE_LASTS)

    def spread_habit(self, place: int) -> None:
        """Doubt what is shown next, up to the first comment on it."""
        later = self.sentences[place + 1 :]
        first = next((n for n, s in enumerate(later[:2]) if s.acts), None)
        if first is None:
            self.doubt_earlier(place, MISTAKE, most=1)
            self.doubt_later(place, MISTAKE, _JUST_SAID, most=1)
        elif shown := sum(bool(s.order) for s in takewhile(lambda s: s.acts, later[first:])):
            self.doubt_later(place, MISTAKE, _MISTAKE_LASTS, most=shown)

    def spread_gist(self, place: int, gist: Gist) -> None:
        sentence = self.sentences[place]
        whole_warning = sentence.role is Role.WARNING and not points_elsewhere(sentence.text)
        if whole_warning or sentence.role is Role.CHATTER:
            return
        if gist is Gist.RETRACTS:
            doubted = self.doubt_earlier(place, MISTAKE, most=1)
        elif gist is Gist.FORESHADOWS and not phrases.RIGHT_WAY.search(sentence.text):
            doubted = self.doubt_later(place, MISTAKE, _JUST_SAID)
        else:
            return
        if doubted and sentence.role is not Role.WARNING:
            self.sentences[place] = sentence.doubted(MISTAKE)

    def spread_limit(self, place: int, sides: Side) -> None:
        """The flag repeats the limit, which may fall in another step."""
        limit = self.sentences[place]
        why = f"the narrator sets a limit: {_quoted(limit.text)}"
        earlier = range(place - 1, max(place - _SENTENCES_BACK, 0) - 1, -1)
        later = range(place + 1, min(place + _SENTENCES_BACK, len(self.sentences)))
        for side, others in ((Side.EARLIER, earlier), (Side.LATER, later)):
            nearest = next((n for n in others if self.sentences[n].acts), None)
            if side not in sides or nearest is None:
                continue
            order = self.sentences[nearest]
            gap = max(limit.start - order.end, order.start - limit.end)
            if order.role is Role.ORDER and gap <= _JUST_SAID:
                self.sentences[nearest] = order.doubted(why)
                if limit.role in (Role.REMARK, Role.EXPLANATION):
                    self.sentences[place] = limit.doubted(why)

    def name_the_case(self, place: int) -> None:
        """A remark is no part of an instruction, so the case that it describes would be lost."""
        order, case = self.sentences[place], self.sentences[max(place - 1, 0)]
        if leans_on_a_case(order.order) and case.role in (Role.REMARK, Role.EXPLANATION):
            self.sentences[place] = order.doubted(f"it is for this case only: {_quoted(case.text)}")

    def spread_correction(self, place: int) -> None:
        """Doubt each earlier order that the correction's own words could be about."""
        marker = self.sentences[place]
        start = phrases.CORRECTION.search(marker.text)
        correction = marker.text[start.start() :] if start else marker.text
        recalls = phrases.RECALLS.search(marker.text)
        words = set(content(correction))
        for earlier in range(0 if recalls else max(place - _SENTENCES_BACK, 0), place):
            order = self.sentences[earlier].order
            named = content(order)[0 if recalls else 1 :]  # "what I said about the tape"
            if order and (disagree(order, correction) or words.intersection(named)):
                why = f"the narrator later says {_quoted(correction)}"
                self.sentences[earlier] = self.sentences[earlier].doubted(why)
        before = marker.text[: start.start()] if start else ""
        commands = as_order(before)
        is_whole = len(before) >= 12 and (names_an_action(before) or commands)
        replaces = commands and phrases.REPLACES.match(correction)
        if start and (replaces or not is_whole):
            self.doubt_earlier(place, CORRECTED, most=1)

    def doubt_the_pitch(self, place: int) -> None:
        """Before an offer, an order that gives the hands nothing to do is selling something."""
        for earlier in range(max(place - 2, 0), place):
            sentence = self.sentences[earlier]
            near = self.sentences[place].start - sentence.end < _JUST_SAID
            verb = sentence.order.partition(" ")[0].lower()
            names_a_brand = re.search(r" [A-Z][a-z]+", sentence.order)
            if near and verb and (names_a_brand or verb not in verbs("concrete")):
                self.sentences[earlier] = sentence.doubted(ASIDE)

    def compare_quantities(self, place: int) -> None:
        """For "Add 5 mL. That's 0.5 mL, of course.", which has no word of apology."""
        remark = self.sentences[place]
        is_talk = remark.role is Role.REMARK or remark.doubt == UNCLEAR
        if not is_talk or phrases.OBSERVING.search(remark.text) or _ANOTHER.search(remark.text):
            return
        for earlier in range(place - 1, max(place - 4, -1), -1):
            last = self.sentences[earlier]
            if last.role is Role.ORDER and numbers(last.order):
                if disagree(last.order, remark.text):
                    why = "the narrator gives two values"
                    self.sentences[earlier] = last.doubted(why)
                    self.sentences[place] = remark.doubted(why)
                return

    def doubt_earlier(self, place: int, why: str, *, most: int) -> bool:
        """Doubt the last action before `place`, and up to `most` if they came in one breath."""
        found = 0
        for earlier in range(place - 1, max(place - _SENTENCES_BACK, 0) - 1, -1):
            sentence = self.sentences[earlier]
            reach = _JUST_SAID if found else _MISTAKE_LASTS
            if found == most or self.sentences[place].start - sentence.end > reach:
                break
            if sentence.role is Role.ORDER:
                self.sentences[earlier] = sentence.doubted(why)
            found += bool(as_order(sentence.text)) and len(sentence.text.split()) > 2
        return bool(found)

    def doubt_later(
        self,
        place: int,
        why: str,
        reach: float,
        *,
        most: int | None = None,
        among: Sequence[Role] = (Role.ORDER,),
    ) -> bool:
        """Doubt the orders after `place`, until the narrator turns to the right way."""
        found = 0
        for later in range(place + 1, len(self.sentences)):
            sentence = self.sentences[later]
            over = sentence.start - self.sentences[place].end > reach
            if over or found == most or _turns_to_the_right_way(sentence.text):
                break
            if sentence.role in among:
                self.sentences[later] = sentence.doubted(why)
                found += 1
        return bool(found)


def _quoted(text: str) -> str:
    """For the end of a flag's sentence, which has a full stop of its own."""
    return f'"{text.removesuffix(".")}"'


def _turns_to_the_right_way(text: str) -> bool:
    return bool(phrases.RIGHT_WAY.search(re.sub(r"(?i)instead of", "", text)))
