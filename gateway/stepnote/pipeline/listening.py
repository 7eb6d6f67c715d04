"""Gets the narration, from the user's transcript or the sound, and puts it into English."""

import asyncio
import re

from stepnote.document import Cue, Notice, Transcript
from stepnote.errors import without_addresses
from stepnote.pipeline.job import Job
from stepnote.pipeline.languages import language_of, name_of
from stepnote.pipeline.ports import BadReply, HeardCue
from stepnote.pipeline.records import Heard
from stepnote.pipeline.replies import ask, loops, retried


async def listen(job: Job) -> Heard:
    heard = Heard()
    transcript = job.transcript
    if transcript is None:
        transcript = await _hear(job, job.spoken_language, heard, translate=False)
    if not transcript.cues:
        return heard
    heard.transcript = transcript
    heard.unsure = [
        Cue(start=cue.start, end=cue.end, text=word)
        for cue in transcript.cues
        if isinstance(cue, HeardCue)
        for word in cue.unsure
    ]
    if job.transcript is None:
        transcript.cues = [Cue(start=c.start, end=c.end, text=c.text) for c in transcript.cues]
    if transcript.language == "en":
        return heard

    # A small chat model translates worse than the speech model does from the sound.
    if job.speech and (job.transcript is None or not job.settings.tuning.trust_translation):
        spoken = job.spoken_language or (None if job.transcript else transcript.language)
        heard.translation = (await _hear(job, spoken, heard, translate=True)).cues
    else:
        heard.translation = await _translate_cues(job, transcript, heard)
    heard.unsure = []  # they are not the translation's words
    return heard


async def _hear(job: Job, language: str | None, record: Heard, *, translate: bool) -> Transcript:
    stage = "Translating the speech" if translate else "Listening"
    total = sum(end - start for start, end in job.speech)
    done = 0.0
    cues: list[Cue] = []
    # The longest stretch goes first, since it settles the language for the rest.
    for start, end in sorted(job.speech, key=lambda stretch: stretch[0] - stretch[1]):
        job.on_progress(stage, done, total)
        done += end - start
        try:
            heard = await _hear_stretch(job, start, end, language, translate)
        except BadReply as error:
            _miss(record, start, end, error)
            continue
        if heard.cues and not language:
            language = heard.language or (None if translate else language_of(heard.cues))
        cues += heard.cues
    return Transcript(language=language, cues=sorted(cues, key=lambda cue: cue.start))


async def _hear_stretch(
    job: Job, start: float, end: float, language: str | None, translate: bool
) -> Transcript:
    audio = await asyncio.to_thread(job.footage.audio, start, end)

    async def attempt(_: int) -> Transcript:
        heard = await job.models.speech.transcribe(audio, language=language, translate=translate)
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


async def _translate_cues(job: Job, transcript: Transcript, record: Heard) -> list[Cue]:
    cues = [cue for cue in transcript.cues if cue.start < job.footage.duration]
    translation = []
    for done, cue in enumerate(cues):
        job.on_progress("Translating the transcript", done, len(cues))
        fields = {"language": name_of("en"), "text": cue.text}
        try:
            reply = await ask(job.models.aggregator, job.settings.prompts.translate, fields)
            translation.append(Cue(start=cue.start, end=cue.end, text=reply["text"]))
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
