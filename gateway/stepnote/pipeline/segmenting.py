"""Finds a raw video's steps, from changes in the narration and in the picture."""

import math
import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

import numpy as np

from stepnote.pipeline.changes import change_points, picture_vectors, scenes
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.roles import Role, Sentence, names_an_action
from stepnote.pipeline.english.words import hazards, quantities
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import Floats
from stepnote.pipeline.records import Span

_SILENCE = 20.0  # a longer pause in the talk is cut by its picture
_OWN_STEP = 6.0  # talk that lasts this long between actions is a step of its own
_BRIEF = 3.0  # an action told this quickly may share its step with the next
_RESULT = 3.0  # a result that takes this long to tell is a step of its own
_LEAD = 0.5  # of the pause before its words, so that seeking to a step clips none
_SAME_THING = re.compile(r"\w+ (?:it|them)\b(?: \S+){0,4}\.$")
_SHORTEST = 0.1
_TOPIC_LENGTH = 45.0
_SENTENCES_AT_ONCE = 400  # the search for topics is cubic in this


async def find_steps(job: Job, sentences: Sequence[Sentence], is_procedure: bool) -> list[Span]:
    talk = [sentence for sentence in sentences if sentence.role is not Role.CHATTER]
    if not talk:
        return _spans(await scenes(job, 0.0, job.footage.duration), job.footage.duration)
    pictures = await picture_vectors(job, [(s.start + s.end) / 2 for s in talk])
    meanings = await job.models.embedder.texts([sentence.text for sentence in talk])
    if is_procedure:
        firsts = _step_openings(talk, _breaks(talk, pictures, meanings))
    else:
        firsts = _topic_openings(talk, np.hstack([2 * pictures, meanings]))
    groups = [talk[first:after] for first, after in pairwise([*firsts, len(talk)])]
    if is_procedure and any(sentence.acts for sentence in talk):
        groups = _without_small_talk(groups)
    return _spans(
        await _timed(job, groups, sentences, fill_silence=is_procedure), job.footage.duration
    )


def _without_small_talk(groups: Sequence[list[Sentence]]) -> list[list[Sentence]]:
    """The steps do not begin with an introduction, nor any step with talk about people."""
    kept: list[list[Sentence]] = []
    for group in groups:
        rest = dropwhile(
            lambda s: _is_idle(s) and (not kept or phrases.PERSON.search(s.text)), group
        )
        if sentences := list(rest):
            kept.append(sentences)
    return kept


def _is_idle(sentence: Sentence) -> bool:
    """There is nothing in it to do, use, measure, see or beware of."""
    text = sentence.text
    matters = (phrases.POINTING_OUT, phrases.OBSERVING, phrases.PROVISO, phrases.LEADS_IN)
    if sentence.role is not Role.REMARK or any(kind.search(text) for kind in matters):
        return False
    return not (quantities(text) or hazards(text) or names_an_action(text, concrete=True))


def _breaks(talk: Sequence[Sentence], pictures: Floats, meanings: Floats) -> list[float]:
    """How strongly each sentence breaks with the one before it, from 0 to about 4."""
    strengths = [0.0]
    for place, (before, sentence) in enumerate(pairwise(talk), start=1):
        pause = min(max(sentence.start - before.end, 0) / 1.5, 1)
        new_picture = min((1 - float(pictures[place] @ pictures[place - 1])) / 0.15, 1)
        new_meaning = 1 - float(meanings[place] @ meanings[place - 1])
        announced = bool(phrases.SEQUENCE.match(sentence.text))
        prepared = not before.acts and phrases.LEADS_IN.search(before.text)
        carries_on = 3 if prepared else bool(phrases.CONTINUATION.match(sentence.order))
        strengths.append(pause + new_picture + new_meaning + announced - carries_on)
    return strengths


def _step_openings(talk: Sequence[Sentence], breaks: Sequence[float]) -> list[int]:
    actions = [place for place, sentence in enumerate(talk) if sentence.acts]
    if not actions:
        return _split_talk(talk, breaks, 0, len(talk))
    leads_in = talk[actions[0]].start - talk[0].start >= _OWN_STEP
    firsts = [*_split_talk(talk, breaks, 0, actions[0]), actions[0]] if leads_in else [0]
    shared = False
    for action, following in pairwise([*actions, len(talk)]):
        if following == len(talk):
            opening = following
        elif not shared and following == action + 1 and _belong_together(talk, breaks, following):
            shared = True
            continue
        else:
            # Talk between two actions goes to whichever side it is closer to.
            between = range(action + 1, following + 1)
            opening = max(between, key=lambda place: breaks[place] + 0.5 * (place == following))
        shared = False
        firsts += _aside(talk, breaks, action + 1, opening)
        if opening < following and talk[following - 1].end - talk[opening].start >= _OWN_STEP:
            firsts += _split_talk(talk, breaks, opening, following)
            opening = following
        firsts.append(opening)
    return firsts[:-1]


def _belong_together(talk: Sequence[Sentence], breaks: Sequence[float], place: int) -> bool:
    before, sentence = talk[place - 1], talk[place]
    if before.on_screen or sentence.on_screen:  # the video's editor has already cut the steps
        return False
    if Role.DOUBT in (before.role, sentence.role):
        return before.role is sentence.role and sentence.start - before.end < _OWN_STEP
    if phrases.FETCHING.match(before.order) and sentence.start - before.end < 1:
        return not phrases.SEQUENCE.match(sentence.text)
    brief = sentence.start - before.start < _BRIEF
    if brief and _SAME_THING.match(sentence.order):
        return True
    return len(f"{before.order} {sentence.order}".split()) <= 24 and breaks[place] < 0.6 + brief / 2


def _aside(talk: Sequence[Sentence], breaks: Sequence[float], first: int, after: int) -> list[int]:
    """Where the talk that follows an action stops being about that action, if it lasts."""
    for place in range(first, after):
        turns = talk[place].role is Role.EXPLANATION or breaks[place] >= 2
        overdue = talk[place].start - talk[first - 1].end > _SILENCE
        lasts = talk[after - 1].end - talk[place].start
        is_result = talk[place].role is Role.REMARK and phrases.OBSERVING.search(talk[place].text)
        if overdue or (turns and lasts >= _OWN_STEP) or (is_result and lasts >= _RESULT):
            return _split_talk(talk, breaks, place, after)
    return []


def _split_talk(
    talk: Sequence[Sentence], breaks: Sequence[float], first: int, after: int
) -> list[int]:
    firsts = [first]
    for place in range(first + 1, after):
        length = talk[place].start - talk[firsts[-1]].start
        if length >= _TOPIC_LENGTH or (length >= _OWN_STEP and breaks[place] >= 2):
            firsts.append(place)
    return firsts


def _topic_openings(talk: Sequence[Sentence], vectors: Floats) -> list[int]:
    firsts = []
    for first in range(0, len(talk), _SENTENCES_AT_ONCE):
        block = talk[first : first + _SENTENCES_AT_ONCE]
        topics = max(1, round((block[-1].end - block[0].start) / _TOPIC_LENGTH))
        cuts = change_points(vectors[first : first + len(block)], 4, count=topics - 1)
        firsts += [first + cut for cut in [0, *cuts]]
    return firsts


async def _timed(
    job: Job,
    groups: Sequence[Sequence[Sentence]],
    sentences: Sequence[Sentence],
    *,
    fill_silence: bool,
) -> list[tuple[float, float]]:
    """A step lasts until the next words, since the doing often follows the telling."""
    duration = job.footage.duration
    times = []
    if fill_silence and sentences[0].start > _SILENCE:
        times += await scenes(job, 0.0, sentences[0].start)
    starts = [sentence.start for sentence in sentences]
    for group, following in zip(groups, [*groups[1:], None], strict=True):
        last = group[-1]
        resumes = next((start for start in starts if start > last.start), duration)
        limit = following[0].start if following else duration
        end = min(max(resumes, last.end), limit)
        # Nothing is done during a wait, so the picture would only be guessed at.
        fills = fill_silence and not any(phrases.WAITING.search(s.order) for s in group)
        if fills and end - last.end > _SILENCE:
            (_, end), *unspoken = await scenes(job, last.end, end)
            times += [(group[0].start, end), *unspoken]
        else:
            times.append((group[0].start, end))
        # Chatter may have broken a long silence.
        quiet = max((s.end for s in sentences if s.start < limit), default=limit)
        if fills and quiet > times[-1][1] and limit - quiet > _SILENCE:
            times += await scenes(job, quiet, limit)
    return _led_in(times, sentences)


def _led_in(
    times: Sequence[tuple[float, float]], sentences: Sequence[Sentence]
) -> list[tuple[float, float]]:
    """Move each boundary at which speech resumes back into the pause before it."""
    earlier = {
        sentence.start: min(sentence.start, max(sentence.start - _LEAD, before.end))
        for before, sentence in pairwise(sentences)
        if not sentence.on_screen
    }
    return [(earlier.get(start, start), earlier.get(end, end)) for start, end in times]


def _spans(times: Sequence[tuple[float, float]], duration: float) -> list[Span]:
    """In order, inside the video, and none empty, since the words in it would be lost."""
    spans: list[Span] = []
    for start, end in times:
        start = round(max(start, spans[-1].end if spans else 0), 2)
        end = math.floor(min(max(end, start + _SHORTEST), duration) * 100 + 1e-6) / 100
        if end > start:
            spans.append(Span(start=start, end=end))
    return spans or [Span(start=0, end=max(duration, 0.01))]
