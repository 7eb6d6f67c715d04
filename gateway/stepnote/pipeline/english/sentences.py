"""Regroups cues, which break wherever a line was full, into timed sentences."""

import re
from collections.abc import Iterator, Sequence

from stepnote.document import Cue
from stepnote.knowledge.sentences import split_sentences
from stepnote.pipeline.english.limits import Side, limited_by
from stepnote.pipeline.english.orders import as_order
from stepnote.pipeline.english.phrases import (
    AFTERTHOUGHT,
    CHECKING,
    CORRECTION,
    FINITE,
    SEQUENCE,
    UNMARKED_CHECK,
)
from stepnote.pipeline.english.run_ons import run_on_sentences, turns
from stepnote.pipeline.english.words import action_verb, content, numbers, plain, verbs

_LONGEST = 60  # words
_PAUSE = 2.0
_LONG_PAUSE = 8.0
_NOISE = r"(?i:[\w ]*(?:music|laugh\w*|applause|cough\w*|sighs?|inaudible|silence|__)[\w ]*)"
# Between two words, other brackets hold a word that an editor supplied.
_SOUND = re.compile(
    rf"(?<![a-z] )\[[^\]]*\]|\[[^\]]*\](?! [a-z])|\[{_NOISE}\]|\({_NOISE}\)|♪[^♪]*♪?|>>|^- "
)
_SPEAKER = re.compile(
    r"^(?![A-Z ]*\b(?:IF|WHEN|FOR|NO|NOT|NEVER|ONLY|ON|OFF|WRONG|MISTAKES?|AVOID|DO|WARNING|CAUTION"
    r"|DANGER|OPTIONAL|ADULTS?|CHILD(?:REN)?|INFANTS?)\b)[A-Z]{2,14}(?: [A-Z]{1,14})?:"
)
_SPOKEN_IN_BRACKETS = re.compile(
    r"\[[^\]]*\b(?:wrong|mistake|not|don't|never|correct\w*|\d+)\b", re.I
)
# Automatic captions may leave out the apostrophe.
_BARE_CONTRACTION = re.compile(
    r"(?i)(?:(?<=\bdon|\bcan|\bisn)|(?<=\bmustn|\bdoesn)|(?<=\bshouldn))(?=t\b)"
    r"|(?<=\byou)(?=(?:re|ll)\b)|(?<=\bthat)(?=s\b)|(?-i:(?<=\b[iI])(?=m\b))"
)
_ENDED = re.compile(r"(?<!\.\.)[.!?][\"')]*$")
_UNFINISHED = re.compile(
    r"(?:[,:;–—-]|\.\.\.|\b(?:to|is|are|was|the|a|an|of|and|or|but|not|never|ever|don't|with|into|in"
    r"|for|if|when|you|we|i|they|people|students|should|shouldn't|must|mustn't|will|would|often|your"
    r"|\w+'(?:ve|ll|m|re|s)|on|at|my|put|sorry|mean|than|avoid|circumstances|do))$",
    re.IGNORECASE,
)
_COMMON_OPENER = re.compile(r"(?:Observe|Share|Tag|Subscribe|Thanks?|Remember|Never|\w{3,}ly)\b")
# What is left of an order that a speech model ended too soon.
_HOW_LONG = re.compile(r"For (?:[\w.]+ ){1,4}(?:second|minute|hour|day)s?(?:\.$|,? (?:and|then) )")
# A line such as "Leaving a white solid", which has no verb of its own.
_PARTICIPLE = re.compile(
    r"[A-Z][a-z]{2,}ing (?!.*(?:,|\b(?:is|are|was|will|can|may|makes|causes)\b))"
)


def timed_sentences(cues: Sequence[Cue]) -> list[Cue]:
    spoken = [
        Cue(start=cue.start, end=cue.end, text=text) for cue in cues if (text := _speech(cue.text))
    ]
    punctuated = sum(bool(re.search(r"[.!?](?:\s|$)", cue.text)) for cue in spoken)
    has_stops = punctuated > len(spoken) / 5
    sentences: list[Cue] = []
    for cue in spoken:
        for part in _parts(cue, has_stops):
            if sentences and _continues(sentences[-1], part, has_stops):
                sentences[-1].text = _joined(sentences[-1].text, part.text, has_stops)
                sentences[-1].end = max(sentences[-1].end, part.end)
            else:
                # Cues may overlap, but what is said later never starts earlier.
                part.start = max(part.start, sentences[-1].start if sentences else 0)
                part.end = max(part.start, part.end)
                sentences.append(part)
    return _with_conditions_attached(_with_corrections_attached(sentences))


def _joined(earlier: str, later: str, has_stops: bool) -> str:
    if not has_stops and _PARTICIPLE.match(later):
        return (
            f"{earlier}{'' if _UNFINISHED.search(earlier) else ','} {later[0].lower()}{later[1:]}"
        )
    return f"{earlier} {later}"


def _with_corrections_attached(sentences: list[Cue]) -> list[Cue]:
    """Join "Sorry, 0.5 mL." to the sentence that it corrects."""
    joined: list[Cue] = []
    for cue in sentences:
        last = joined[-1] if joined else None
        opening = CORRECTION.search(cue.text)
        corrects = opening and opening.start() < 8
        dangling = last and re.search(r"(?i)\b(?:sorry|wait|no|mean|correction)\W*$", last.text)
        near = last and cue.start - last.end < _LONG_PAUSE and len(last.text) < 400
        if last and near and (corrects or (dangling and numbers(cue.text[:12]))):
            joined[-1] = Cue(start=last.start, end=cue.end, text=f"{last.text} {cue.text}")
        else:
            joined.append(cue)
    return joined


def _with_conditions_attached(sentences: list[Cue]) -> list[Cue]:
    """Keep "Too thick?" and "Unless it is hot." with the order that they limit."""
    joined: list[Cue] = []
    for cue in sentences:
        last = joined[-1] if joined and cue.start - joined[-1].end < _LONG_PAUSE else None
        if last and _HOW_LONG.match(cue.text) and as_order(last.text):
            text = f"{last.text.rstrip('.!')} f{cue.text[1:]}"
        elif last and _is_an_afterthought(cue.text) and as_order(last.text):
            text = f"{last.text.rstrip('.!')}, {cue.text[0].lower()}{cue.text[1:]}"
        elif last and CHECKING.match(last.text) and as_order(cue.text):
            text = f"{last.text} {cue.text}"
        elif last and _is_a_check(last.text) and as_order(cue.text):
            text = f"{last.text[:-1]}? {cue.text}"
        else:
            joined.append(cue)
            continue
        joined[-1] = Cue(start=last.start, end=cue.end, text=text)
    return joined


def _is_a_check(text: str) -> bool:
    return bool(UNMARKED_CHECK.match(text)) and not (FINITE.search(text) or as_order(text))


def _is_an_afterthought(text: str) -> bool:
    """ "Only add a little" is an order of its own, and "Only I do the next bit" looks ahead."""
    if not AFTERTHOUGHT.match(text) or Side.LATER in limited_by(text):
        return False
    return not (as_order(AFTERTHOUGHT.sub("", text).strip()) or as_order(text))


def _speech(text: str) -> str:
    def dropped(sound: re.Match[str]) -> str:
        return sound[0] if _SPOKEN_IN_BRACKETS.match(sound[0]) else " "

    text = _BARE_CONTRACTION.sub("'", _SPEAKER.sub("", plain(_SOUND.sub(dropped, text))).strip())
    return text if re.search(r"\w", text) else ""


def _parts(cue: Cue, has_stops: bool) -> Iterator[Cue]:
    """A cue's sentences, each given a share of its time by length."""
    texts = split_sentences(cue.text)
    if not has_stops:
        texts = [piece for text in texts for piece in turns(text)]
    texts = [piece for text in texts for piece in run_on_sentences(text)]
    pace = (cue.end - cue.start) / sum(map(len, texts))
    start = cue.start
    for text in texts:
        end = start + pace * len(text)
        yield Cue(start=start, end=end, text=text)
        start = end


def _continues(earlier: Cue, later: Cue, has_stops: bool) -> bool:
    pause = later.start - earlier.end
    if pause > _LONG_PAUSE or len(earlier.text.split()) > 2 * _LONGEST:
        return False
    if _ENDED.search(earlier.text):
        return False
    opens_with_capital = later.text[0].isupper() and not re.match(r"I\b", later.text)
    if _UNFINISHED.search(earlier.text):
        is_whole = earlier.text.endswith(",") and as_order(earlier.text)
        return not (is_whole and pause >= _PAUSE and opens_with_capital)
    if len(earlier.text.split()) > _LONGEST:
        return False
    if has_stops:
        # A speech model punctuates one stretch and not the next. A capital may also be a name's.
        return not opens_with_capital or (pause < _PAUSE / 2 and _may_be_a_name(later.text))
    commands = " " in later.text and as_order(later.text)
    new_line = opens_with_capital and not _PARTICIPLE.match(later.text)
    starts_anew = new_line or commands or not turns(f" {later.text}")[0]
    return pause < _PAUSE / 2 and not starts_anew


def _may_be_a_name(text: str) -> bool:
    word = text.split()[0].strip(",:").lower()
    is_verb = action_verb(word) == word or word in verbs("mental") or word in verbs("on screen")
    opens = is_verb or _COMMON_OPENER.match(text) or SEQUENCE.match(text)
    return bool(content(word)) and not opens
