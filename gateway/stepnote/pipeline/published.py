"""Writes a step as the two papers do: from the picture alone, and with no check on the result."""

from collections.abc import Sequence

from stepnote.document import Note
from stepnote.knowledge.query import Query
from stepnote.pipeline import dynastride, expstar, sourcing
from stepnote.pipeline.evidence import Evidence
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import BadReply
from stepnote.pipeline.records import Finished, Instructed
from stepnote.pipeline.replies import ask


async def instruct(job: Job, step: Evidence, record: Instructed) -> None:
    record.windows = await dynastride.look(job, step.span, job.settings.tuning.windows_per_step)
    if not (seen := dynastride.retained(record.windows)):
        raise BadReply("the vision model's replies were unusable")
    fields = {"title": job.title or "", "subcaptions": seen}
    prompt = job.settings.prompts.aggregate_picture
    record.text = (await ask(job.models.aggregator, prompt, fields))["text"]


async def annotate(job: Job, evidence: Evidence, history: Sequence[str], record: Finished) -> None:
    step, settings = record.step, job.settings
    frames = await expstar.clip(job, evidence.span, settings.clip.most_frames)
    commentator = expstar.Commentator(
        job.models.expstar, job.models.retriever, settings, evidence.title, history, frames
    )
    step.procedure = procedure = await commentator.procedure()
    query = Query(
        f"{procedure} {evidence.title}",
        settings.retrieval.query,
        title=evidence.title,
        procedure=procedure,
        frames=await expstar.query_frames(job, evidence.span),
    )
    findings = await commentator.consult(procedure, [query])
    record.retrieval_odds, record.judgements = findings.retrieval_odds, findings.judgements
    if findings.retrieved:
        passages = [hit.passage for hit in findings.relevant[None]]
        written = await commentator.notes(procedure, passages)
        sources = [sourcing.passage_source(passage, passage.text) for passage in passages]
        step.principle, step.safety = (
            Note(text=written[kind], sources=sources) if written[kind] else None
            for kind in ("principle", "safety")
        )
