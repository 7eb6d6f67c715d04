"""What an evaluation runs on: videos, and the steps that they should give."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from stepnote.evaluation.counts.quantities import Quantity, read_quantities


@dataclass(frozen=True)
class Reference:
    start: float
    end: float  # infinite where the step is the whole clip
    texts: tuple[str, ...]
    kind: str = "action"
    principle: str | None = None
    safety: str | None = None
    hazardous: bool | None = None
    listed: tuple[Quantity, ...] | None = None

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return tuple(read_quantities(self.texts[0])) if self.listed is None else self.listed


@dataclass(frozen=True)
class Never:
    """Something said that must not come out as an order."""

    start: float
    end: float
    text: str
    dangerous: bool = False


@dataclass(frozen=True)
class Case:
    """One video file. The clips of one experiment share a name."""

    name: str
    video: Path
    title: str | None
    steps: tuple[Reference, ...]
    never: tuple[Never, ...] = ()
    has_notes: bool = False  # whether its references say which steps have notes
    first_number: int = 1
    kept: int | None = None  # with a limit, later steps are neither written nor scored

    @property
    def scored(self) -> tuple[Reference, ...]:
        return self.steps[: self.kept]


@dataclass
class Dataset:
    cases: list[Case] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    # ExpInstruct's references are whole commentaries on clips that are already cut.
    is_commentary: bool = False

    def first(self, steps: int | None) -> "Dataset":
        if steps is None:
            return self
        chosen = []
        for case in self.cases:
            if 0 < steps < len(case.steps):
                chosen.append(replace(case, kept=steps))
            elif steps > 0:
                chosen.append(case)
            steps -= len(case.steps)
        return replace(self, cases=chosen)
