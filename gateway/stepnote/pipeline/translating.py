"""Puts a checked English step into the language that was asked for."""

import re

from stepnote.document import Notice, Step
from stepnote.pipeline.job import Job
from stepnote.pipeline.languages import name_of
from stepnote.pipeline.replies import ask


async def translated(job: Job, text: str) -> str | None:
    """None if the translation changed a number, which is all that code can check of it."""
    if job.language == "en":
        return text
    fields = {"language": name_of(job.language), "text": text}
    result = (await ask(job.models.aggregator, job.settings.prompts.translate, fields))["text"]
    return result if _figures(result) == _figures(text) else None


async def translate_step(job: Job, step: Step) -> None:
    """Quotes of sources stay as their sources have them."""
    left: list[str] = []

    async def converted(text: str) -> str:
        result = await translated(job, text)
        if result is None:
            left.append(text)
        return result or text

    step.instruction = step.instruction and await converted(step.instruction)
    step.procedure = step.procedure and await converted(step.procedure)
    for note in filter(None, (step.principle, step.safety)):
        note.text = await converted(note.text)
    if left:
        message = "Some text is left in English, since its translation changed a number."
        step.flags.append(Notice(code="untranslated", message=message))


def _figures(text: str) -> list[str]:
    return sorted(figure.replace(",", ".") for figure in re.findall(r"\d+(?:[.,]\d+)*", text))
