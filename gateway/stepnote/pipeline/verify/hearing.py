"""Flags what may have been misheard, misread or mistranslated."""

from collections.abc import Sequence

from stepnote.document import Notice
from stepnote.pipeline.reading.clause import Clause
from stepnote.pipeline.text.words import clipped, content, significant


def misheard(unsure: Sequence[str], instruction: str) -> list[Notice]:
    used = {*content(instruction), *{"not", "no"}.intersection(significant(instruction))}
    words = [word.strip(".,;:!?") for word in unsure if used.intersection(significant(word))]
    if not (listed := ", ".join(f'"{word}"' for word in dict.fromkeys(words))):
        return []
    message = f"{listed} may be misheard. Listen to this step."
    return [Notice(code="unclear_speech", message=message)]


def misread(clauses: Sequence[Clause]) -> list[Notice]:
    """Any word counts, since a misread one may be missing from the instruction for that reason."""
    words = dict.fromkeys(word.strip(".,;:!?") for clause in clauses for word in clause.unsure)
    if not (listed := ", ".join(f'"{word}"' for word in words if word)):
        return []
    message = f"{listed} on the screen may be misread. Watch this step."
    return [Notice(code="unclear_text", message=message)]


def translated(original: str) -> Notice:
    message = "This rests on a small model's translation, which often gets substances wrong."
    said = f' The narrator says: "{clipped(original, 60)}"' if original else ""
    return Notice(code="translated", message=message + said)


def unheard() -> Notice:
    message = "Some of what is said here could not be made out. Listen to this step."
    return Notice(code="narration_missed", message=message)
