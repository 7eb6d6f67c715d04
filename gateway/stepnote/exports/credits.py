"""Names the sources of notes."""

from collections.abc import Iterable

from stepnote.document import Source
from stepnote.exports.links import web_address
from stepnote.exports.wording import one_line

_UNTITLED = {
    "narration": "The video's narration",
    "screen": "Text on the screen",
    "person": "A reviewer",
}


def source_name(source: Source) -> str:
    name = one_line(source.title) or _UNTITLED.get(source.kind) or one_line(source.id)
    return name or "Untitled source"


def credit_lines(sources: Iterable[Source]) -> list[str]:
    """Each source once, as plain text with its credit and address."""
    parts = ((source_name(s), one_line(s.credit), web_address(s.url)) for s in sources)
    return list(dict.fromkeys(" — ".join(filter(None, line)) for line in parts))
