"""Gets the narration, from the user's transcript or the sound, and puts it into English."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from stepnote.document import Cue, Notice, Transcript
from stepnote.errors import without_addresses
from stepnote.pipeline.asking.replies import loops, retried
from stepnote.pipeline.asking.translating import Translator
from stepnote.pipeline.ports import BadReply, Footage, HeardCue, OnProgress, Speech
from stepnote.pipeline.records import Heard
from stepnote.pipeline.text.languages import language_of


@dataclass(frozen=True)
class Ears:
    footage: Footage
    voiced: Sequence[tuple[float, float]]
    model: Speech
    on_progress: OnProgress


async def listen(
    ears: Ears,
    given: Transcript | None,
    language: str | None,
    into_english: Translator,
    *,
    trust_translation: bool,
) -> Heard:
    heard = Heard()
    transcript = given or await _hear(ears, language, heard, translate=False)
    if not transcript.cues:
        return heard
    heard.transcript = transcript
    heard.unsure = [
        Cue(start=cue.start, end=cue.end, text=word)
        for cue in transcript.cues
        if isinstance(cue, HeardCue)
        for word in cue.unsure
    ]
    if given is None:
        transcript.cues = [Cue(start=c.start, end=c.end, text=c.text) for c in transcript.cues]
    if transcript.language == "en":
        return heard

    # A small chat model translates worse than the speech model does from the sound.
    if ears.voiced and (given is None or not trust_translation):
        spoken = language or (None if given else transcript.language)
        heard.translation = (await _hear(ears, spoken, heard, translate=True)).cues
    else:
        heard.translation = await _translate_cues(ears, into_english, transcript, heard)
    heard.unsure = []  # they are not the translation's words
    return heard


async def _hear(ears: Ears, language: str | None, record: Heard, *, translate: bool) -> Transcript:
    stage = "Translating the speech" if translate else "Listening"
    total = sum(end - start for start, end in ears.voiced)
    done = 0.0
    cues: list[Cue] = []
    # The longest stretch goes first, since it settles the language for the rest.
    for start, end in sorted(ears.voiced, key=lambda stretch: stretch[0] - stretch[1]):
        ears.on_progress(stage, done, total)
        done += end - start
        try:
            heard = await _hear_stretch(ears, start, end, language, translate)
        except BadReply as error:
            _miss(record, start, end, error)
            continue
        if heard.cues and not language:
            language = heard.language or (None if translate else language_of(heard.cues))
        cues += heard.cues
    return Transcript(language=language, cues=sorted(cues, key=lambda cue: cue.start))


async def _hear_stretch(
    ears: Ears, start: float, end: float, language: str | None, translate: bool
) -> Transcript:
    audio = await asyncio.to_thread(ears.footage.audio, start, end)

    async def attempt(_: int) -> Transcript:
        heard = await ears.model.transcribe(audio, language=language, translate=translate)
        # People do repeat themselves ("push, push, push"), but not faster than anyone can talk.
        text = " ".join(cue.text for cue in heard.cues)
        if loops(text) and max(len(text.split()), len(text.encode()) / 6) > 6 * (end - start):
            raise BadReply("the speech model repeated itself")
        return heard

    heard = await retried(attempt)
    cues = [
        cue.model_copy(
            update={
                "start": round(min(start + cue.start, end), 2),
                "end": round(min(start + max(cue.start, cue.end), end), 2),
                "text": " ".join(cue.text.split()),
            }
        )
        for cue in heard.cues
        if re.search(r"\w", cue.text)
    ]
    return Transcript(language=heard.language, cues=cues)


async def _translate_cues(
    ears: Ears, into_english: Translator, transcript: Transcript, record: Heard
) -> list[Cue]:
    cues = [cue for cue in transcript.cues if cue.start < ears.footage.duration]
    translation = []
    for done, cue in enumerate(cues):
        ears.on_progress("Translating the transcript", done, len(cues))
        try:
            text = await into_english.freely(cue.text)
            translation.append(Cue(start=cue.start, end=cue.end, text=text))
        except BadReply as error:
            _miss(record, cue.start, cue.end, error)
    return translation


def _miss(record: Heard, start: float, end: float, error: BadReply) -> None:
    message = (
        f"What is said from {start:.0f} s to {end:.0f} s is missing ({without_addresses(error)}); "
        "run the video again, or give an English transcript."
    )
    record.failed = True
    record.missed.append((start, end))
    record.warnings.append(Notice(code="narration_missed", message=message))
