"""Wording that the formats for people share."""

import re

from stepnote.document import Step

DRAFT_NOTICE = "Models wrote these steps and nobody has approved them. Check them before use."
FAILED_STEP = "No instruction could be written for this step."

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def one_line(text: str | None) -> str:
    return " ".join(_CONTROL.sub(" ", text or "").split())


def kind_label(step: Step) -> str:
    """Name what is not an action, so that nobody takes it for an order."""
    return "" if step.kind == "action" else one_line(step.kind).capitalize()
