"""Which steps pupils must not do, and the words that say so."""

from stepnote.document import Document, Step

TEACHER_ONLY = "Teacher only"
TEACHER_MARK = f"[{TEACHER_ONLY}]"
TEACHER_NOTICE = "Your teacher does this step. Do not do it yourself."


def is_teacher_only(step: Step) -> bool:
    """Audiences are an open set, so a step is for pupils only if it is for everyone."""
    return step.audience != "everyone"


def teacher_steps(document: Document) -> list[int]:
    """Their numbers, from 1."""
    return [number for number, step in enumerate(document.steps, 1) if is_teacher_only(step)]


def leave_to_teacher(numbers: list[int]) -> str:
    """What follows the names of those steps."""
    return f"Do not do {'it' if len(numbers) == 1 else 'them'} yourself."
