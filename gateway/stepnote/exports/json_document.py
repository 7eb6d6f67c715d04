"""The whole document as JSON, the one format that can be read back."""

from stepnote.document import Document
from stepnote.exports.format import Media

# Editors and text readers treat these as line ends or drop them, so they are written as escapes.
_FRAGILE = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029, 0xFEFF)}


def render(document: Document, media: Media) -> str:
    return document.model_dump_json(indent=2).translate(_FRAGILE) + "\n"
