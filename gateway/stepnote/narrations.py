"""Sets of real narration in which people labelled the actions, as JSON Lines, gzipped."""

import gzip
import hashlib
import zlib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from stepnote.document import Cue
from stepnote.errors import InputError

Part = Literal["training", "tuning", "test"]

_WORDS_A_SECOND = 2.5


class LabelledCue(Cue):
    actions: list[str] = Field(default_factory=list)
    label: str = ""

    @property
    def is_action(self) -> bool:
        return bool(self.actions) or "instruction" in self.label


class Narration(BaseModel):
    id: str = Field(pattern=r"^[\w-][\w.-]{0,199}$")  # it names a file
    title: str = ""
    duration: float | None = None
    cues: list[LabelledCue]
    steps: list[Cue] = []

    @field_validator("cues", mode="before")
    @classmethod
    def _has_an_end(cls, cues: Any) -> Any:
        """Where the duration is unknown, so is the end of the last cue."""
        match cues:
            case [*earlier, {"start": int(start) | float(start), "end": None, "text": str(text)}]:
                end = start + len(text.split()) / _WORDS_A_SECOND
                return [*earlier, cues[-1] | {"end": end}]
        return cues

    @property
    def part(self) -> Part:
        """By its name alone, so that a video never moves from one part to another."""
        lot = int.from_bytes(hashlib.sha256(self.id.encode()).digest()[:4]) % 20
        return "test" if lot < 4 else "tuning" if lot < 6 else "training"


def read_narrations(path: Path) -> list[Narration]:
    try:
        with gzip.open(path) as lines:
            return [Narration.model_validate_json(line) for line in lines if line.strip()]
    except (OSError, EOFError, zlib.error, ValidationError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} is not a set of narrations ({cause}); check the file.") from None
