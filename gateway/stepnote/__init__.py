"""Timed steps with sourced notes, from a how-to or experiment video."""

from stepnote import telemetry as _telemetry
from stepnote.annotator import annotate, annotate_async
from stepnote.document import Document
from stepnote.errors import InputError, ModelError, StepnoteError

__all__ = ["Document", "InputError", "ModelError", "StepnoteError", "annotate", "annotate_async"]

_telemetry.opt_out()
