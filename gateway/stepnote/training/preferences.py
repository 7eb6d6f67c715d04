"""Pairs of replies for DPO. The better one has a correct safety note, and the other has not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stepnote.knowledge.passage import Passage
from stepnote.pipeline import expstar
from stepnote.pipeline.ports import Embedder, Message
from stepnote.pipeline.text.words import content
from stepnote.pipeline.verify import notes as checks
from stepnote.training.scenes import Scene
from stepnote.training.sequences import notes_from, read_notes, sections

Origin = Literal["sampled", "label", "teacher"]  # of the chosen reply

_LEAST_SHARED = 0.5  # of a reference's subject words


@dataclass(frozen=True)
class Question:
    """A step's request for notes, with the notes that its labels give."""

    scene: Scene
    passages: Sequence[Passage]
    principle: str
    safety: str

    @classmethod
    async def about(cls, scene: Scene, embedder: Embedder) -> "Question":
        passages, safety = scene.relevant, scene.example.commentary.safety
        notes = await notes_from(scene, passages, embedder)
        if scene.example.rejected and notes["safety"] != safety:
            # A teacher's words are their own evidence. Left out, they would teach invention.
            own = Passage(id="teacher", title="The teacher's note", text=safety, kind="safety")
            passages, notes["safety"] = [own, *passages], safety
        return cls(scene, passages, notes["principle"], notes["safety"])

    @property
    def marker(self) -> str:
        prompt = self.scene.settings.prompts.relevant
        return prompt.yes if self.passages else prompt.no

    def messages(self) -> list[Message]:
        prompt = self.scene.settings.prompts.notes
        return self.scene.messages(prompt, passages=expstar.all_shown(self.passages))

    def reply(self, safety: str) -> str:
        return self.marker + sections({"principle": self.principle, "safety": safety})

    def is_correct(self, safety: str) -> bool:
        """It gives most of a reference's precaution, and no fact or direction of its own."""
        references = [text for text in (self.safety, self.scene.example.commentary.safety) if text]
        known = " ".join([*references, *(passage.text for passage in self.passages)])
        written = set(content(safety))
        subjects = (set(content(reference)) for reference in references)
        covers = any(len(words & written) >= _LEAST_SHARED * len(words) for words in subjects)
        return bool(safety) and covers and not checks.unsupported(safety, known)


@dataclass(frozen=True)
class Pair:
    question: Question
    chosen: str
    rejected: str
    origin: Origin


def given_pair(question: Question) -> Pair | None:
    """A teacher's correction, or else the label with and without its safety note."""
    corrected = question.scene.example.rejected
    chosen = question.reply(question.safety)
    rejected = question.reply(corrected.safety if corrected else "")
    origin: Origin = "teacher" if corrected else "label"
    return Pair(question, chosen, rejected, origin) if chosen != rejected else None


def sampled_pair(question: Question, candidates: Sequence[str]) -> Pair | None:
    """The paper's rule. If no candidate is correct, the label is the better reply."""
    prompt = question.scene.settings.prompts.notes
    safety = {reply: read_notes(reply, prompt).get("safety", "") for reply in candidates}
    correct = [reply for reply in safety if question.is_correct(safety[reply])]
    others = [reply for reply in safety if reply not in correct]
    if not others:
        return None
    rejected = min(others, key=lambda reply: bool(safety[reply]))  # an omission comes first
    if correct:
        return Pair(question, correct[0], rejected, "sampled")
    return Pair(question, question.reply(question.safety), rejected, "label")
