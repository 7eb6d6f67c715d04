"""What the systems made of the videos."""

from dataclasses import dataclass, field
from typing import Literal

from stepnote.document import Cue, Step
from stepnote.evaluation.data.cases import Case
from stepnote.evaluation.systems.system import System

Mode = Literal["given", "found"]


@dataclass(frozen=True)
class Video:
    """A case, and what is true of its file whichever system runs."""

    case: Case
    is_narrated: bool
    has_transcript: bool = False  # which the systems are given
    problem: str | None = None  # why no system can read it


@dataclass(frozen=True)
class Outcome:
    video: Video
    steps: list[Step] = field(default_factory=list)  # if given, one for each scored reference
    said: list[Cue] = field(default_factory=list)  # the narration, as the system had it
    failure: str | None = None
    models: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """One system on every video: a list of outcomes for each seed."""

    system: System
    mode: Mode
    seeds: list[list[Outcome]]
