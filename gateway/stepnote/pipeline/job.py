"""Everything that one run of the pipeline is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stepnote.document import Transcript
from stepnote.pipeline.ports import Footage, Models, ScreenText
from stepnote.pipeline.records import Span
from stepnote.settings.schema import Settings

# A stage's name, how much of it is done, and its total.
OnProgress = Callable[[str, float, float], None]


@dataclass(frozen=True)
class Job:
    footage: Footage
    models: Models
    settings: Settings
    speech: Sequence[tuple[float, float]] = ()  # where a voice is heard
    title: str | None = None
    steps: Sequence[Span] | None = None
    transcript: Transcript | None = None
    language: str = "en"
    spoken_language: str | None = None
    notes: bool = True
    on_progress: OnProgress = lambda stage, done, total: None
    screen: ScreenText | None = None
