"""What is scored: a predicted step beside its references."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

Span = tuple[float, float]


@dataclass(frozen=True)
class Row:
    """One step. A video's rows are given in the order of its steps.

    With no prediction, the step failed or was not found, and counts against the result.
    With no references, it was found where the reference has no step.
    """

    video: str
    references: tuple[str, ...]
    prediction: str | None
    # Whether there is a safety note; None where the data does not say.
    reference_safety: bool | None = None
    prediction_safety: bool | None = None
    reference_span: Span | None = None
    prediction_span: Span | None = None

    @property
    def text(self) -> str:
        """The prediction, empty if it is missing or blank."""
        return (self.prediction or "").strip()


def by_video(rows: Sequence[Row]) -> dict[str, list[Row]]:
    videos: dict[str, list[Row]] = {}
    for row in rows:
        videos.setdefault(row.video, []).append(row)
    return videos


def neighbours(rows: Sequence[Row]) -> list[tuple[str, str]]:
    """Each prediction of one video with the next."""
    return list(pairwise(row.text for row in rows))
