"""One step of one video, as training sees it."""

from dataclasses import dataclass
from pathlib import Path

from stepnote.knowledge.passage import Passage

LEAST_RELEVANT = 3  # of a score from 1 to 5


@dataclass(frozen=True)
class Scored:
    passage: Passage
    score: int

    @property
    def is_relevant(self) -> bool:
        return self.score >= LEAST_RELEVANT


@dataclass(frozen=True)
class Commentary:
    """A note that the step does without is empty."""

    procedure: str
    principle: str = ""
    safety: str = ""


@dataclass(frozen=True)
class Example:
    id: str
    video: str  # the same for any two steps of one video, in whichever dataset they stand
    is_held_out: bool
    labelled_by: str  # "model" or "person"
    title: str
    history: tuple[str, ...]  # one line for each earlier step
    commentary: Commentary
    instruction: str = ""
    narration: str = ""
    passages: tuple[Scored, ...] = ()
    clip: Path | None = None
    rejected: Commentary | None = None  # what a person corrected: with `commentary`, a preference

    @property
    def needs_notes(self) -> bool:
        return bool(self.commentary.principle or self.commentary.safety)
