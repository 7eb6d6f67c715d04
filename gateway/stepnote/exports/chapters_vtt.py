"""A WebVTT track for `<track kind="chapters">`, with one chapter a step."""

import html

from stepnote.document import Document, Step
from stepnote.exports.format import Media
from stepnote.exports.wording import DRAFT_NOTICE, FAILED_STEP, kind_label, one_line


def render(document: Document, media: Media) -> str:
    blocks = ["WEBVTT"]
    if document.approval is None:
        blocks.append(f"NOTE Draft. {DRAFT_NOTICE}")
    end = 0
    for number, step in enumerate(document.steps, 1):
        # Rounding must not leave a chapter empty, or overlapping the one before.
        start = max(round(step.start * 1000), end)
        end = max(round(step.end * 1000), start + 1)
        blocks.append(f"{number}\n{_timestamp(start)} --> {_timestamp(end)}\n{_title(step)}")
    return "\n\n".join(blocks) + "\n"


def _title(step: Step) -> str:
    title = one_line(step.instruction) or FAILED_STEP
    if label := kind_label(step):
        title = f"{label}: {title}"
    if step.flags:
        # First, because players cut a long title short.
        title = f"[Check] {title}"
    return html.escape(title, quote=False)


def _timestamp(milliseconds: int) -> str:
    seconds = milliseconds // 1000
    return (
        f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds % 1000:03}"
    )
