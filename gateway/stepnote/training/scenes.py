"""An example as the pipeline would set it before ExpStar: the same fields, frames and checks."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from PIL.Image import Image

from stepnote.backends.sizing import with_fitted_images
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.query import NoteKind
from stepnote.media.decode import decode
from stepnote.pipeline import expstar
from stepnote.pipeline.asking.prompts import Fields, render
from stepnote.pipeline.notes import sourcing
from stepnote.pipeline.notes.noting import account_of
from stepnote.pipeline.pictures.frames import clip_times
from stepnote.pipeline.ports import Embedder, Message, Reader
from stepnote.pipeline.reading.clauses import read_text
from stepnote.pipeline.verify import notes as checks
from stepnote.settings.schema import Clip, Prompt, Settings
from stepnote.training.examples import Example

KINDS: tuple[NoteKind, ...] = ("principle", "safety")


@dataclass(frozen=True)
class Scene:
    example: Example
    settings: Settings

    @property
    def is_checked(self) -> bool:
        return self.settings.tuning.checks

    @property
    def relevant(self) -> list[Passage]:
        return [scored.passage for scored in self.example.passages if scored.is_relevant]

    @property
    def procedure(self) -> str:
        """The label's, unless the pipeline would put the narration in its place."""
        written, said = self.example.commentary.procedure, self.example.narration
        if not (self.is_checked and said):
            return written
        return written if self.settings.rewrite and checks.retells(written, said) else said

    def fields(self, **own: str | Sequence[str]) -> Fields:
        example, kept = self.example, self.settings.tuning.history
        return {
            "title": example.title,
            "history": [expstar.history_line(line) for line in example.history[-kept:] if kept],
            "instruction": example.instruction,
            "narration": example.narration,
            "procedure": self.procedure,
            **own,
        }

    def frames(self) -> Sequence[Image]:
        clip, settings = self.example.clip, self.settings
        if not (clip and settings.clip.most_frames):
            return ()
        return _frames(clip, settings.clip, settings.windows.decoded_side)

    def messages(self, prompt: Prompt, **own: str | Sequence[str]) -> list[Message]:
        role, messages = self.settings.expstar, render(prompt, self.fields(**own), self.frames())
        return with_fitted_images(messages, role.max_images, role.image_tokens)

    async def evidence(self, passages: Sequence[Passage], kind: NoteKind, by: Embedder) -> str:
        """The sentences of these passages against which the pipeline would check such a note."""
        quotes = [(p, await sourcing.excerpt(p, kind, self.procedure, by)) for p in passages]
        return " ".join(q for p, q in quotes if q and " ".join(q.split()) in expstar.shown(p))

    def bears_out(self, evidence: str, note: str) -> bool:
        """Whether the note would reach a student as it was written."""
        is_supported = bool(evidence) and not checks.unsupported(note, evidence)
        return is_supported and checks.keeps_to(note, f"{evidence} {self.procedure}")


async def as_read(example: Example, reader: Reader) -> Example:
    """With its narration as the pipeline gives it to ExpStar."""
    return replace(example, narration=account_of(await read_text(example.narration, reader)))


@lru_cache(maxsize=8)
def _frames(clip: Path, settings: Clip, side: int) -> Sequence[Image]:
    with tempfile.TemporaryDirectory(prefix="stepnote-") as folder:
        recording = decode(
            clip,
            Path(folder),
            every_seconds=settings.every_seconds / 2,
            longest_side=side,
            audio=False,
            on_progress=lambda seconds: None,
        )
        times = clip_times(0, recording.duration, settings, settings.most_frames)
        return tuple(map(recording.frame, times))
