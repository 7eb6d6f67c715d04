"""An example as the pipeline would set it before ExpStar: the same fields, frames and checks."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from PIL.Image import Image

from stepnote.backends.sizing import with_fitted_images
from stepnote.document import Cue
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.query import NoteKind
from stepnote.media.decode import decode
from stepnote.pipeline import checks, expstar, sourcing
from stepnote.pipeline.english.narration import read_narration
from stepnote.pipeline.english.sentences import timed_sentences
from stepnote.pipeline.evidence import done_and_seen
from stepnote.pipeline.ports import Embedder, Message
from stepnote.pipeline.prompts import Fields, render
from stepnote.settings.schema import Clip, Prompt, Settings
from stepnote.training.examples import Example

KINDS: tuple[NoteKind, ...] = ("principle", "safety")

_WORDS_A_SECOND = 2.5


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

    @cached_property
    def procedure(self) -> str:
        """The label's, unless the pipeline would put the narration in its place."""
        written = self.example.commentary.procedure
        if not (self.is_checked and self._said):
            return written
        is_kept = self.settings.rewrite and checks.says_the_same(written, self._said)
        return written if is_kept else " ".join(self._said)

    def fields(self, **own: str | Sequence[str]) -> Fields:
        example, kept = self.example, self.settings.tuning.history
        return {
            "title": example.title,
            "history": [expstar.history_line(line) for line in example.history[-kept:] if kept],
            "instruction": example.instruction,
            "narration": " ".join(self._said),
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

    @cached_property
    def _said(self) -> list[str]:
        words = self.example.narration
        spoken = Cue(start=0, end=1 + len(words.split()) / _WORDS_A_SECOND, text=words)
        return done_and_seen(read_narration(timed_sentences([spoken]))) if words else []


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
        times = expstar.clip_times(0, recording.duration, settings, settings.most_frames)
        return tuple(map(recording.frame, times))
