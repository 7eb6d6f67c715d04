"""The pipeline: listen, read the screen, outline, write each step. It opens no file or socket."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence

from stepnote.document import Notice
from stepnote.pipeline import labels
from stepnote.pipeline.dividing import divided
from stepnote.pipeline.english.narration import is_procedure, read_narration
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.sentences import timed_sentences
from stepnote.pipeline.english.words import clipped
from stepnote.pipeline.evidence import Evidence, gather, shares_of
from stepnote.pipeline.expstar import history_line
from stepnote.pipeline.gist import gists
from stepnote.pipeline.headings import derive_title
from stepnote.pipeline.job import Job
from stepnote.pipeline.listening import listen
from stepnote.pipeline.onscreen.merging import read_together
from stepnote.pipeline.onscreen.watching import silences, watch
from stepnote.pipeline.ports import BadReply
from stepnote.pipeline.records import Finished, Heard, Instructed, Outlined, Record, Span, Watched
from stepnote.pipeline.replies import side_by_side
from stepnote.pipeline.risk import with_risks
from stepnote.pipeline.segmenting import find_steps
from stepnote.pipeline.translating import translated
from stepnote.pipeline.writing import finish, instruct

_UNTITLED = "Untitled video"


async def run(job: Job, earlier: Iterable[Record] = ()) -> AsyncGenerator[Record, None]:
    """Yield a record for each piece of work that `earlier` does not already hold."""
    kept = list(earlier)
    outline = next((record for record in kept if isinstance(record, Outlined)), None)
    if outline and len(outline.spans) == sum(isinstance(record, Finished) for record in kept):
        return
    heard = next((record for record in kept if isinstance(record, Heard)), None)
    if heard is None:
        yield (heard := await listen(job))
    sentences = await _read(job, heard)

    watched = next((record for record in kept if isinstance(record, Watched)), None)
    if not (watched or outline) and job.screen and (quiet := silences(job, heard, sentences)):
        watched = await watch(job, job.screen, quiet)
        watched.failed |= heard.failed
        yield watched
    if watched and watched.captions:
        sentences = await _read_with_captions(job, heard, watched)

    if outline is None:
        outline = await _outline(job, heard, sentences)
        outline.failed |= bool(watched and watched.failed)
        yield outline

    steps = _Steps(job, kept, provisional=outline.failed)
    evidence = await with_risks(job, gather(heard, divided(sentences, outline.spans), outline))
    work = asyncio.create_task(steps.write(evidence))
    work.add_done_callback(lambda _: steps.records.put_nowait(None))
    try:
        while record := await steps.records.get():
            yield record
        await work
    finally:
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)


async def _read(job: Job, heard: Heard) -> list[Sentence]:
    job.on_progress("Reading the narration", 0, 1)
    cues = [cue for cue in heard.english if cue.start < job.footage.duration]
    spoken = await asyncio.to_thread(timed_sentences, cues)
    texts = [sentence.text for sentence in spoken]
    guesses = await gists(texts, job.models.embedder, job.settings.tuning.gist_threshold)
    return await asyncio.to_thread(read_narration, spoken, guesses)


async def _read_with_captions(job: Job, heard: Heard, watched: Watched) -> list[Sentence]:
    said = [cue for cue in heard.english if cue.start < job.footage.duration]
    parts = [await asyncio.to_thread(timed_sentences, cues) for cues in (said, watched.captions)]
    cues = sorted([*parts[0], *parts[1]], key=lambda cue: cue.start)
    texts = [cue.text for cue in cues]
    guesses = await gists(texts, job.models.embedder, job.settings.tuning.gist_threshold)
    return await asyncio.to_thread(read_together, cues, guesses, watched.captions)


async def _outline(job: Job, heard: Heard, sentences: Sequence[Sentence]) -> Outlined:
    ordered = [any(s.order for s in labels.read(span)) for span in job.steps or []]
    procedure = 2 * sum(ordered) > len(ordered) or is_procedure(sentences, job.footage.duration)
    spans = list(job.steps or await find_steps(job, sentences, procedure))
    title = job.title or await _title(job, heard, sentences)
    warnings = _left_out(sentences, spans) if procedure else []
    if any(s.on_screen and s.role is not Role.CHATTER for s in sentences):
        warnings.append(_from_the_screen(sentences, spans))
    if title is None:
        message = "No usable title was written; run the video again, or give it a title."
        warnings.append(Notice(code="model_failed", message=message))
    return Outlined(
        warnings=warnings,
        spans=spans,
        title=title or _UNTITLED,
        is_procedure=procedure,
        is_narrated=any(sentence.role is not Role.CHATTER for sentence in sentences),
        failed=heard.failed or title is None,
    )


def _from_the_screen(sentences: Sequence[Sentence], spans: Sequence[Span]) -> Notice:
    count = sum(any(sentences[p].on_screen for p in share) for share in shares_of(sentences, spans))
    message = f"Text on the screen, which nobody says, is used in {count} of {len(spans)} steps."
    return Notice(code="screen_text", message=message)


def _left_out(sentences: Sequence[Sentence], spans: Sequence[Span]) -> list[Notice]:
    placed = {place for share in shares_of(sentences, spans) for place in share}
    lost = [
        sentence
        for place, sentence in enumerate(sentences)
        if place not in placed and sentence.role in (Role.ORDER, Role.WARNING)
    ]
    if not lost:
        return []
    whose = "video's" if any(sentence.on_screen for sentence in lost) else "narrator's"
    message = (
        f"No step covers {len(lost)} of the {whose} instructions and warnings, such as "
        f'"{clipped(lost[0].text, 30)}" at {lost[0].start:.0f} s; widen the steps if they matter.'
    )
    return [Notice(code="narration_outside_steps", message=message)]


async def _title(job: Job, heard: Heard, sentences: Sequence[Sentence]) -> str | None:
    job.on_progress("Finding a title", 0, 1)
    # A title has no flag to carry, so it never rests on a doubtful translation.
    doubtful = heard.translation is not None and not job.settings.tuning.trust_translation
    try:
        title = await derive_title(job, [] if doubtful else sentences)
        return await translated(job, title) or title
    except BadReply:
        return None


class _Steps:
    """Writes the steps side by side, in order of their start."""

    def __init__(self, job: Job, kept: Sequence[Record], *, provisional: bool) -> None:
        self.records: asyncio.Queue[Record | None] = asyncio.Queue()
        self._job = job
        self._provisional = provisional  # what rests on a failure is not kept either
        self._instructed = {r.index: r for r in kept if isinstance(r, Instructed)}
        self._finished = {r.index for r in kept if isinstance(r, Finished)}
        self._written = asyncio.Condition()

    async def write(self, steps: Sequence[Evidence]) -> None:
        waiting = [step for step in steps if step.index not in self._finished]
        queue = iter(waiting)

        def report() -> None:
            self._job.on_progress("Writing the steps", len(self._finished), len(steps))

        report()
        at_once = self._job.models.steps_at_once
        await side_by_side([self._work(queue, report) for _ in range(at_once)])

    async def _work(self, queue: Iterable[Evidence], report: Callable[[], None]) -> None:
        for step in queue:
            began = time.monotonic()
            if step.index not in self._instructed:
                instructed = await instruct(self._job, step)
                self._emit(instructed)
                async with self._written:
                    self._instructed[step.index] = instructed
                    self._written.notify_all()
            history = await self._history(step.index)
            finished = await finish(self._job, step, self._instructed[step.index], history)
            finished.seconds = round(time.monotonic() - began, 2)
            self._emit(finished)
            self._finished.add(step.index)
            report()

    async def _history(self, index: int) -> list[str]:
        recent = range(max(0, index - self._job.settings.tuning.history), index)
        needed = [i for i in recent if i in self._instructed or i not in self._finished]
        async with self._written:
            await self._written.wait_for(lambda: all(i in self._instructed for i in needed))
        earlier = (self._instructed[i] for i in needed)
        return [history_line(s.text) for s in earlier if s.text and s.kind == "action"]

    def _emit(self, record: Record) -> None:
        record.failed |= self._provisional
        self.records.put_nowait(record)
