"""Decides what each sentence of the narration is for, so that only real orders become orders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from stepnote.document import Cue
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.corrections import corrects_itself, disagree, mended
from stepnote.pipeline.english.orders import as_order, recounts_an_action, without_opening
from stepnote.pipeline.english.sentences import timed_sentences
from stepnote.pipeline.english.words import action_verb, as_sentence, content, numbers, verbs

_MISTAKE_LASTS = 45.0  # seconds for which "here is the wrong way" holds, unless it is ended
_JUST_SAID = 15.0  # how far back "don't do that" reaches
_CLAUSE = re.compile(r"[,;:] (?:and |but |so |then )?| (?:and|but|so) | [–—-] ")


class Role(Enum):
    ORDER = auto()
    DOUBT = auto()  # may be an order or its opposite: it is quoted, and its step flagged
    WARNING = auto()
    EXPLANATION = auto()
    REMARK = auto()
    CHATTER = auto()


@dataclass(frozen=True)
class Sentence:
    start: float
    end: float
    text: str
    role: Role
    order: str = ""  # for an ORDER, its words in the imperative
    doubt: str = ""  # for a DOUBT, why; for an ORDER, set if a correction was applied

    @property
    def acts(self) -> bool:
        return self.role in (Role.ORDER, Role.DOUBT)

    def doubted(self, why: str) -> "Sentence":
        return replace(self, role=Role.DOUBT, order="", doubt=why)


_MISTAKE = "this may be a mistake shown on purpose"
_CORRECTED = "the narrator corrects this"


def read_narration(cues: Sequence[Cue]) -> list[Sentence]:
    sentences = [_read(cue) for cue in _with_corrections_attached(timed_sentences(cues))]
    for place in range(len(sentences)):
        _spread_mistake(sentences, place)
        _spread_correction(sentences, place)
    return sentences


def is_procedure(sentences: Sequence[Sentence], duration: float) -> bool:
    """False for a video that is mostly talk, and hardly ever tells the hands what to do."""
    talk = [sentence for sentence in sentences if sentence.role is not Role.CHATTER]
    if len(talk) < 5 or sum(s.end - s.start for s in talk) < duration / 3:
        return True
    practical = sum(_handles_something(sentence) for sentence in talk)
    return practical >= len(talk) * (0.05 if practical >= 8 else 0.12)


def _handles_something(sentence: Sentence) -> bool:
    words = re.findall(r"\w+", sentence.order or sentence.text)
    if sentence.role is Role.ORDER:
        return words[0].lower() not in verbs("general") or bool(numbers(sentence.order))
    concrete = any(action_verb(word) in verbs("concrete") for word in words)
    return concrete and sentence.role in (Role.DOUBT, Role.WARNING)


def _with_corrections_attached(cues: list[Cue]) -> list[Cue]:
    """Join "Sorry, 0.5 mL." to the sentence that it corrects."""
    joined: list[Cue] = []
    for cue in cues:
        last = joined[-1] if joined else None
        opening = phrases.CORRECTION.search(cue.text)
        corrects = opening and opening.start() < 8
        dangling = last and re.search(r"(?i)\b(?:sorry|wait|no|mean|correction)\W*$", last.text)
        near = last and cue.start - last.end < _JUST_SAID and len(last.text) < 400
        if last and near and (corrects or (dangling and numbers(cue.text[:12]))):
            joined[-1] = Cue(start=last.start, end=cue.end, text=f"{last.text} {cue.text}")
        else:
            joined.append(cue)
    return joined


def _read(cue: Cue) -> Sentence:
    text = _without_chatter(cue.text)
    if not content(text) and not phrases.CORRECTION.search(text):
        return Sentence(cue.start, cue.end, cue.text, Role.CHATTER)
    sentence = Sentence(cue.start, cue.end, as_sentence(text), Role.REMARK)
    if not corrects_itself(text):
        return _classified(sentence, text)
    if (right := mended(text)) and (read := _classified(sentence, right)).role is Role.ORDER:
        return replace(read, doubt=_CORRECTED)
    matters = numbers(text) or as_order(text) or _names_an_action(text)
    return sentence.doubted(_CORRECTED) if matters else sentence


def _without_chatter(text: str) -> str:
    """Keep the order or warning in "Hi, first rinse the flask, and remember to subscribe"."""
    if not (phrases.CHATTER.search(text) or phrases.INTRODUCTION.search(text)):
        return text
    if phrases.MISTAKE.search(text):
        return text
    edges = [0, *(edge for cut in _CLAUSE.finditer(text) for edge in cut.span()), len(text)]
    kept: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        clause = text[start:end]
        if phrases.CHATTER.search(clause) or phrases.INTRODUCTION.search(clause):
            if kept:
                break
        elif kept or _is_practical(clause):
            kept.append((start, end))
    return text[kept[0][0] : kept[-1][1]] if kept else ""


def _is_practical(clause: str) -> bool:
    order = as_order(clause)
    if order:
        return order.split()[0].lower() in verbs("concrete")
    return bool(phrases.HARM.search(clause) or re.match(r"(?i)never|be careful", clause))


def _classified(sentence: Sentence, text: str) -> Sentence:
    order = as_order(text)
    threatens = phrases.HARM.search(text) or phrases.BAD_OUTCOME.search(text)
    if phrases.MISTAKE.search(text):
        shown = order or recounts_an_action(text) or _points_elsewhere(text)
        return sentence.doubted(_MISTAKE) if shown else replace(sentence, role=Role.WARNING)
    if phrases.TRIAL.search(text) and _names_an_action(text):
        return sentence.doubted("this may be tried only to show what happens")
    if order and threatens and phrases.CONSEQUENCE.search(text):
        return sentence.doubted("this may be a warning, worded as an order")
    if order and re.search(r"(?i)\b(?:not|never|no|don't)\W*$", order):
        return sentence.doubted(_MISTAKE)
    if order:
        return replace(sentence, role=Role.ORDER, order=order)
    if _warns(text):
        return replace(sentence, role=Role.WARNING)
    if recounts_an_action(text):
        return sentence.doubted("this tells what was done, which may not be what to do")
    return (
        replace(sentence, role=Role.EXPLANATION) if phrases.EXPLANATION.search(text) else sentence
    )


def _warns(text: str) -> bool:
    forbids = phrases.PROHIBITION.search(text) and _names_an_action(text)
    return bool(forbids or phrases.HARM.search(text) or phrases.CAUTION.search(text))


def _names_an_action(text: str, groups: Sequence[str] = ("concrete", "general")) -> bool:
    named = {action_verb(word) for word in re.findall(r"\w+", text)}
    return any(named.intersection(verbs(group)) for group in groups)


def _points_elsewhere(text: str) -> bool:
    """Whether the mistake is in a neighbouring sentence: "Here is what not to do"."""
    rest = phrases.MISTAKE.sub("", text)
    announces = re.search(r"(?i)\b(?:show|watch|demonstrat\w+|going to|let's|let me|spot)\b", rest)
    refers = re.search(r"(?i)\b(?:do|doing|done|try|copy) (?:this|that|it)\b", text)
    return bool(announces or refers) or not _names_an_action(rest, ["concrete"])


def _spread_mistake(sentences: list[Sentence], place: int) -> None:
    marker = sentences[place]
    text = marker.text
    if not (marker.role is Role.DOUBT and phrases.MISTAKE.search(text) and _points_elsewhere(text)):
        return
    back = phrases.POINTS_BACK.search(text)
    ahead = phrases.POINTS_AHEAD.search(text) or not back
    announced = re.search(r"(?i)\b(?:here(?:'s| is| are)|going to|let's|let me|i'll|watch)\b", text)
    if (back and not announced) or not phrases.POINTS_AHEAD.search(text):
        _doubt_earlier(sentences, place, _MISTAKE, most=2)
    if ahead and not phrases.RIGHT_WAY.search(phrases.MISTAKE.split(text)[-1]):
        for later in range(place + 1, len(sentences)):
            sentence = sentences[later]
            over = sentence.start - marker.end > _MISTAKE_LASTS
            if over or phrases.RIGHT_WAY.search(sentence.text):
                break
            if sentence.role is Role.ORDER:
                sentences[later] = sentence.doubted(_MISTAKE)


def _spread_correction(sentences: list[Sentence], place: int) -> None:
    marker = sentences[place]
    if marker.role is Role.DOUBT and corrects_itself(marker.text):
        said = set(numbers(marker.text))
        recalls = re.search(
            r"(?i)\b(?:said|say|earlier|before|ago|misspoke|correction)\b", marker.text
        )
        for earlier, sentence in enumerate(sentences[:place] if recalls else []):
            same_thing = said & set(numbers(sentence.order)) or disagree(
                sentence.order, marker.text
            )
            if sentence.role is Role.ORDER and same_thing:
                sentences[earlier] = sentence.doubted(f'later the narrator says "{marker.text}"')
        if not as_order(marker.text):
            _doubt_earlier(sentences, place, _CORRECTED, most=1)
    elif place and marker.role is not Role.ORDER:
        # "Add 5 mL. That's 0.5 mL, of course."
        last = sentences[place - 1]
        if last.role is Role.ORDER and disagree(last.order, without_opening(marker.text)):
            why = "the narrator gives two values"
            sentences[place - 1 : place + 1] = [last.doubted(why), marker.doubted(why)]


def _doubt_earlier(sentences: list[Sentence], place: int, why: str, *, most: int) -> None:
    """Doubt the last action before `place`, and up to `most` if they came in one breath."""
    latest = None
    for earlier in range(place - 1, max(place - 8, -1), -1):
        sentence = sentences[earlier]
        too_old = sentences[place].start - sentence.end > (_JUST_SAID if latest else _MISTAKE_LASTS)
        if too_old or not most:
            return
        if sentence.acts:
            if sentence.role is Role.ORDER:
                sentences[earlier] = sentence.doubted(why)
            latest, most = sentence, most - 1
