"""A system is a name for a set of settings, and for the way in which its steps are made."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from stepnote.settings.schema import Settings, WritePrompt


class Method(BaseModel):
    """The keys of a system that are not settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    writer: Literal["pipeline", "one-call", "transcript", "none"] = "pipeline"
    additions: bool = True
    notes: bool = True
    step_seconds: float | None = Field(default=None, ge=1)  # equal steps, in place of finding them
    frames: int | None = Field(default=None, ge=1)  # of the one call
    prompt: WritePrompt | None = None

    @model_validator(mode="after")
    def _can_make_its_call(self) -> Self:
        if self.writer != "one-call":
            return self
        if not self.prompt or "text" not in re.compile(self.prompt.reply).groupindex:
            raise ValueError("one-call needs a prompt whose reply pattern has a group (?P<text>)")
        if unknown := self.prompt.placeholders() - {"title", "frames"}:
            raise ValueError(f"the prompt uses ${min(unknown)}, but its only field is title")
        return self


@dataclass(frozen=True)
class System:
    name: str
    settings: Settings
    method: Method
    changes: dict[str, object]  # from the profile, for the record

    @property
    def writes(self) -> bool:
        return self.method.writer != "none"

    @property
    def only_finds(self) -> bool:
        """With the steps given, there is nothing of it to measure."""
        return not self.writes or self.method.step_seconds is not None
