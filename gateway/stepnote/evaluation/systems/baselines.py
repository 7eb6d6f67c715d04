"""Ways to write a step that the pipeline is compared with."""

from collections.abc import Sequence

from stepnote.document import Note, Step
from stepnote.evaluation.systems.system import Method
from stepnote.knowledge.query import Query
from stepnote.pipeline import expstar, sourcing
from stepnote.pipeline.dynastride import evenly, frames_at
from stepnote.pipeline.job import Job
from stepnote.pipeline.records import Heard, Span
from stepnote.pipeline.replies import ask

# The papers show 32 frames. A small model in this process takes seconds over each.
_FRAMES_ON_A_SERVER, _FRAMES_IN_PROCESS = 32, 4


def equal_steps(duration: float, seconds: float) -> list[Span]:
    count = max(1, round(duration / seconds))
    return [Span(start=n * duration / count, end=(n + 1) * duration / count) for n in range(count)]


def copy_transcript(heard: Heard, step: Step) -> None:
    said = [cue.text for cue in heard.english if step.start <= (cue.start + cue.end) / 2 < step.end]
    step.instruction = " ".join(" ".join(said).split()) or None


async def one_call(job: Job, method: Method, step: Step) -> None:
    assert method.prompt
    count = method.frames or (_FRAMES_ON_A_SERVER if job.settings.vlm.url else _FRAMES_IN_PROCESS)
    frames = await frames_at(job.footage, evenly(step.start, step.end, count))
    parts = await ask(job.models.vlm, method.prompt, {"title": job.title or ""}, frames)
    step.instruction = parts["text"]
    step.principle, step.safety = (
        Note(text=parts[kind]) if parts.get(kind) else None for kind in ("principle", "safety")
    )


async def expstar_on_text(job: Job, title: str, history: Sequence[str], step: Step) -> None:
    """ExpStar as published, for a model that sees no frames: it reads DynaStride's sentence."""
    if not step.instruction:
        return
    models, settings, span = job.models, job.settings, Span(start=step.start, end=step.end)
    commentator = expstar.Commentator(
        models.expstar, models.retriever, settings, title, history, instruction=step.instruction
    )
    step.procedure = procedure = await commentator.procedure()
    frames = await expstar.query_frames(job, span)
    query = Query(f"{procedure} {title}", settings.retrieval.query, None, title, procedure, frames)
    findings = await commentator.consult(procedure, [query])
    if findings.retrieved:
        passages = [hit.passage for hit in findings.relevant[None]]
        written = await commentator.notes(procedure, passages)
        sources = [sourcing.passage_source(passage, passage.text) for passage in passages]
        step.principle, step.safety = (
            Note(text=written[kind], sources=sources) if written[kind] else None
            for kind in ("principle", "safety")
        )
