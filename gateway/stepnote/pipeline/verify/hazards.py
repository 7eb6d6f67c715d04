"""Hazard: each one that a step names has a note."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from stepnote.document import Notice, Step
from stepnote.pipeline.text.words import named


def hazards(text: str, context: str = "") -> list[str]:
    return named(listed_lines("hazards.txt"), text, context)


def unmet(step: Step, dangers: Sequence[str], *, seems_risky: bool) -> list[Notice]:
    if step.safety or not (dangers or seems_risky):
        return []
    if names := ", ".join(dangers[:3]).replace(" + ", " with "):
        message = f"This step names a hazard ({names}) and has no safety note. Add one."
    else:
        message = "Steps like this one often have a hazard, and it has no safety note. Check it."
    return [Notice(code="hazard_without_note", message=message)]


@cache
def listed_lines(name: str) -> Sequence[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]
