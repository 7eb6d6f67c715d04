"""Writes one step, checked or as published. A failed reply flags the step and ends nothing."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from stepnote.document import Notice, Step
from stepnote.pipeline import instructing, noting, published
from stepnote.pipeline.english.words import clipped
from stepnote.pipeline.evidence import Evidence
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import BadReply
from stepnote.pipeline.records import Finished, Instructed
from stepnote.pipeline.translating import translate_step


class _Method(NamedTuple):
    instruct: Callable[[Job, Evidence, Instructed], Awaitable[None]]
    annotate: Callable[[Job, Evidence, Sequence[str], Finished], Awaitable[None]]


def _method(job: Job) -> _Method:
    if job.settings.tuning.checks:
        return _Method(instructing.instruct, noting.annotate)
    return _Method(published.instruct, published.annotate)


async def instruct(job: Job, evidence: Evidence) -> Instructed:
    record = Instructed(index=evidence.index)
    try:
        await _method(job).instruct(job, evidence, record)
    except BadReply as error:
        record.text = None
        record.fail("instruction", error)
    if record.text and any(window.subcaption is None for window in record.windows):
        record.fail("account of the picture", "the replies were unusable")
    return record


async def finish(
    job: Job, evidence: Evidence, instructed: Instructed, history: Sequence[str]
) -> Finished:
    evidence = evidence.doubting(instructed.doubted)
    step = Step(
        id=f"s{evidence.index + 1}",
        kind=instructed.kind,
        start=evidence.span.start,
        end=evidence.span.end,
        instruction=instructed.text,
        flags=list(instructed.flags),
    )
    record = Finished(index=evidence.index, step=step, failed=instructed.failed)
    if evidence.original is not None and not job.settings.tuning.trust_translation:
        step.flags.insert(0, _translated(evidence.original))
    if evidence.is_partly_unheard:
        message = "Some of what is said here could not be made out. Listen to this step."
        step.flags.append(Notice(code="narration_missed", message=message))
    try:
        if job.notes and not evidence.is_topic:
            await _method(job).annotate(job, evidence, history, record)
    except BadReply as error:
        record.fail("note", error)
    try:
        await translate_step(job, step)
    except BadReply as error:
        record.fail("translation", error)
    return record


def _translated(original: str) -> Notice:
    message = "This rests on a small model's translation, which often gets substances wrong."
    said = f' The narrator says: "{clipped(original, 60)}"' if original else ""
    return Notice(code="translated", message=message + said)
