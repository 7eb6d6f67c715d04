"""Reads the screen wherever nobody narrates."""

import asyncio
import math
from collections.abc import Sequence

from stepnote.document import Cue, Notice
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.words import clipped, numbers
from stepnote.pipeline.job import Job
from stepnote.pipeline.languages import language_of, name_of
from stepnote.pipeline.onscreen.blocks import blocks_of
from stepnote.pipeline.onscreen.captions import Candidate, instructive, overlaid
from stepnote.pipeline.onscreen.showings import INTERVAL, Follower
from stepnote.pipeline.ports import BadReply, ScreenText
from stepnote.pipeline.records import Heard, Watched
from stepnote.pipeline.replies import ask

Stretch = tuple[float, float]

_LONG_SILENCE = 20.0
_LONGEST_CAPTION = 80  # words


def silences(job: Job, heard: Heard, narration: Sequence[Sentence]) -> list[Stretch]:
    """The stretches whose text is worth reading."""
    duration = job.footage.duration
    if job.screen is None or not job.settings.tuning.screen_text:
        return []
    if not heard.missed and all(sentence.role is Role.CHATTER for sentence in narration):
        return [(0.0, duration)]
    stretches, quiet = [], 0.0
    talk = sorted([*((s.start, s.end) for s in narration), *heard.missed])
    for start, end in [*talk, (duration, duration)]:
        if start - quiet > _LONG_SILENCE:
            stretches.append((quiet, start))
        quiet = max(quiet, end)
    return stretches


async def watch(job: Job, screen: ScreenText, stretches: Sequence[Stretch]) -> Watched:
    record = Watched()
    total, done = sum(end - start for start, end in stretches), 0.0
    for start, end in stretches:
        follower = Follower()
        for tick in range(math.ceil(start / INTERVAL), math.ceil(end / INTERVAL)):
            time = tick * INTERVAL
            job.on_progress("Reading the screen", done + time - start, total)
            follower.add(time, blocks_of(await asyncio.to_thread(screen.lines, time)))
        done += end - start
        showings = await asyncio.to_thread(follower.showings)
        candidates = await _in_english(job, overlaid(showings, end - start), record)
        for caption in await asyncio.to_thread(instructive, candidates, showings):
            caption.start, caption.end = max(caption.start, start), min(caption.end, end)
            if caption.start < caption.end:
                record.captions.append(caption)
    return record


async def _in_english(job: Job, candidates: list[Candidate], record: Watched) -> list[Candidate]:
    languages = await asyncio.to_thread(_languages, [candidate.text for candidate in candidates])
    kept, unread = [], []
    for candidate, language in zip(candidates, languages, strict=True):
        if language == "en" or await _translate(job, candidate, record):
            kept.append(candidate)
        elif len(candidate.text.encode()) >= 15:  # more than a name
            unread.append((candidate, language))
    if unread and not record.warnings:
        first, language = unread[0]
        message = (
            f'Text on the screen, such as "{clipped(first.text, 12)}" at {first.showing.first:.0f} '
            f"s, seems to be in {name_of(language)} and was not used. If it gives instructions, "
            "give them in English as a transcript."
        )
        record.warnings.append(Notice(code="screen_text_unused", message=message))
    return kept


def _languages(texts: Sequence[str]) -> list[str]:
    """A caption is too short to tell by, so the others in its script speak for it."""
    if not texts:
        return []
    cues = [Cue(start=0, end=0, text=text) for text in texts]
    latin = [cue for cue in cues if max(cue.text) < "\u0250"]
    usual = language_of(latin)
    return [language_of([cue], usual) for cue in cues]


async def _translate(job: Job, candidate: Candidate, record: Watched) -> bool:
    if not job.settings.tuning.trust_translation:
        return False
    fields = {"language": name_of("en"), "text": clipped(candidate.text, _LONGEST_CAPTION)}
    try:
        text = (await ask(job.models.aggregator, job.settings.prompts.translate, fields))["text"]
    except BadReply:
        record.failed = True
        return False
    before, after = ({n.replace(",", ".") for n in numbers(t)} for t in (candidate.text, text))
    candidate.text = text
    candidate.unsure += sorted(before - after)
    return True
