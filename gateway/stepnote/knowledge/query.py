"""What a search is asked with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PIL.Image import Image

from stepnote.settings.schema import QueryMode

NoteKind = Literal["principle", "safety"]


@dataclass(frozen=True)
class Query:
    """`text` searches the text index; the frames, title and procedure search the image index."""

    text: str
    mode: QueryMode = "text"
    kind: NoteKind | None = None
    title: str = ""
    procedure: str = ""
    frames: Sequence[Image] = ()
