"""A WebVTT track for `<track kind="metadata">`: each cue is one whole step as JSON."""

from stepnote.document import Document
from stepnote.exports.format import Media
from stepnote.exports.vtt import step_track

# As JSON escapes, these mean the same whether or not a reader takes the cue for marked-up text.
_FRAGILE = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\x85\u2028\u2029\ufeff"}


def render(document: Document, media: Media) -> str:
    return step_track(document, lambda step: step.model_dump_json().translate(_FRAGILE))
