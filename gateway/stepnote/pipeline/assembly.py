"""Puts a run's records together as its document."""

from collections.abc import Sequence

from stepnote.document import Document, Notice, Run, Step
from stepnote.pipeline.english.narration import Role, read_narration
from stepnote.pipeline.languages import name_of
from stepnote.pipeline.records import Finished, Heard, Outlined, Record


def finished_steps(records: Sequence[Record]) -> list[Step]:
    by_index = {r.index: r.step for r in records if isinstance(r, Finished)}
    steps = [by_index[index].model_copy(deep=True) for index in sorted(by_index)]
    # A principle is explained once. A safety note stays on every step that needs it.
    explained = set()
    for step in steps:
        if step.principle and step.principle.text in explained:
            step.principle = None
        elif step.principle:
            explained.add(step.principle.text)
    return steps


def assemble(
    records: Sequence[Record],
    *,
    duration: float,
    subject: str | None,
    language: str,
    warnings: Sequence[Notice],
    run: Run,
) -> Document:
    heard = next(record for record in records if isinstance(record, Heard))
    outline = next(record for record in records if isinstance(record, Outlined))
    steps = finished_steps(records)
    return Document(
        title=outline.title,
        subject=subject,
        language=language,
        duration=max([round(duration, 2), *(step.end for step in steps)]),
        steps=steps,
        transcript=heard.transcript,
        warnings=[*warnings, *heard.warnings, *_findings(heard, outline, steps, duration)],
        run=run,
    )


def _findings(
    heard: Heard, outline: Outlined, steps: Sequence[Step], duration: float
) -> list[Notice]:
    found = {}
    narration = read_narration([cue for cue in heard.english if cue.start < duration])
    if all(sentence.role is Role.CHATTER for sentence in narration):
        labelled = any(span.label for span in outline.spans)
        basis = "your step list and the picture" if labelled else "the picture alone"
        found["picture_only"] = (
            f"There is no narration to go on, so the steps come from {basis}. "
            "A transcript (--transcript) gives far better steps, and notes."
        )
    if heard.transcript and any(flag.code == "translated" for s in steps for flag in s.flags):
        found["translated"] = (
            f"The narration is in {name_of(heard.transcript.language)}, and these models translate "
            "it badly, so every step is flagged and has no note. Give an English transcript with "
            "--transcript."
        )
    if not outline.is_procedure:
        found["not_a_procedure"] = (
            "This video explains rather than instructs, so it has topics and no notes."
        )
    return [Notice(code=code, message=message) for code, message in found.items()]
