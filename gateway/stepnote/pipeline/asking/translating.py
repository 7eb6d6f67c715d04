"""Puts a checked English step into the language that was asked for."""

import re
from dataclasses import dataclass

from stepnote.document import Notice, Step
from stepnote.pipeline.asking.replies import ask
from stepnote.pipeline.ports import Chat
from stepnote.pipeline.text.languages import name_of
from stepnote.settings.schema import WritePrompt


@dataclass(frozen=True)
class Translator:
    chat: Chat
    prompt: WritePrompt
    language: str

    async def freely(self, text: str) -> str:
        fields = {"language": name_of(self.language), "text": text}
        return (await ask(self.chat, self.prompt, fields))["text"]

    async def from_english(self, text: str) -> str | None:
        """None if the translation changed a number, which is all that code can check of it."""
        result = text if self.language == "en" else await self.freely(text)
        return result if _figures(result) == _figures(text) else None


async def translate_step(translator: Translator, step: Step) -> None:
    """Quotes of sources stay as their sources have them."""
    left: list[str] = []

    async def converted(text: str) -> str:
        result = await translator.from_english(text)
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
