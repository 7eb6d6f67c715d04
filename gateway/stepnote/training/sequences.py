"""The sequences that fine-tuning learns from: the three kinds of the paper's equation 5."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from stepnote.errors import InputError
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.query import NoteKind
from stepnote.pipeline import expstar
from stepnote.pipeline.asking.prompts import Fields, neutralised
from stepnote.pipeline.ports import Embedder, Message
from stepnote.settings.schema import Prompt, Settings, WritePrompt
from stepnote.training.examples import Scored
from stepnote.training.scenes import KINDS, Scene

Kind = Literal["no_retrieval", "relevant", "irrelevant", "retrieval_alone", "plain"]

_PLAIN_SYSTEM = (
    "Give the commentary on this step: <Narration> with what is done and seen, then "
    "<Principle> and <Safety>, each only if it is needed."
)
_PLAIN_REPLY = r"(?s)<Narration>.*?(?:<Principle>(?P<principle>.*?))?(?:<Safety>(?P<safety>.*?))?"


@dataclass(frozen=True)
class Exchange:
    """One of the pipeline's own requests, and the reply to it."""

    kind: Kind
    scene: Scene
    prompt: Prompt
    reply: str
    own_fields: Fields = field(default_factory=dict)
    # A step's later sequences repeat its procedure and RET marker, and would outweigh the rest.
    teaches_procedure: bool = True

    def messages(self) -> list[Message]:
        return self.scene.messages(self.prompt, **self.own_fields)


def require_conversation(settings: Settings) -> None:
    """One sequence teaches the procedure, RET and REL, so their prompts must share a beginning."""
    prompts = settings.prompts
    first = (prompts.procedure.system, prompts.procedure.turns[0])
    later = (prompts.retrieve, prompts.relevant, prompts.notes)
    if not prompts.retrieve.opening or any((p.system, p.turns[0]) != first for p in later):
        raise InputError(
            "The prompts retrieve, relevant and notes do not carry on from the prompt procedure, "
            "so one adapter cannot learn them; change only prompts.procedure, which they follow."
        )


async def exchanges(
    scenes: Sequence[Scene], embedder: Embedder, *, plain: bool, limit: int | None, seed: int
) -> list[Exchange]:
    """A limit is first spent on one relevant and one irrelevant passage for each step."""
    lots = random.Random(seed)
    leading: list[Exchange] = []
    rest: list[Exchange] = []
    for scene in lots.sample(scenes, len(scenes)):
        if plain:
            leading.append(_plain(scene))
        elif not (scene.example.needs_notes and scene.example.passages):
            leading.append(_decision(scene))
        else:
            passages = lots.sample(scene.example.passages, len(scene.example.passages))
            kinds: set[Kind] = set()
            for scored in passages:
                exchange = await _judgement(scene, scored, embedder, is_first=not kinds)
                (rest if exchange.kind in kinds else leading).append(exchange)
                kinds.add(exchange.kind)
    return [*leading, *lots.sample(rest, len(rest))][:limit]


async def notes_from(
    scene: Scene, passages: Sequence[Passage], embedder: Embedder
) -> dict[NoteKind, str]:
    """The label's notes. With checks, each is one that these passages bear out.

    Where the label says more than they do, their own sentences stand in for it.
    """
    notes: dict[NoteKind, str] = {kind: getattr(scene.example.commentary, kind) for kind in KINDS}
    for kind, note in notes.items() if scene.is_checked else ():
        evidence = note and await scene.evidence(passages, kind, embedder)
        notes[kind] = note if scene.bears_out(evidence, note) else evidence
    return notes


def sections(notes: Mapping[NoteKind, str]) -> str:
    return "".join(
        f"\n<{kind.capitalize()}>\n{neutralised(' '.join(notes[kind].split()))}"
        for kind in KINDS
        if notes.get(kind)
    )


def read_notes(reply: str, prompt: WritePrompt) -> dict[str, str]:
    """Empty if the reply is malformed."""
    match = re.fullmatch(prompt.reply, reply.strip())
    parts = match.groupdict("") if match else {}
    return {name: " ".join(text.split()) for name, text in parts.items()}


def plain_prompt(settings: Settings) -> WritePrompt:
    """The paper's baseline writes the whole commentary at once, with no passage."""
    prompts = settings.prompts
    return WritePrompt(
        system=_PLAIN_SYSTEM,
        turns=prompts.procedure.turns,
        reply=_PLAIN_REPLY,
        max_tokens=prompts.procedure.max_tokens + prompts.notes.max_tokens,
    )


def _plain(scene: Scene) -> Exchange:
    notes = {kind: getattr(scene.example.commentary, kind) for kind in KINDS}
    reply = f"<Narration>\n{neutralised(scene.procedure)}{sections(notes)}"
    return Exchange("plain", scene, plain_prompt(scene.settings), reply)


def _decision(scene: Scene) -> Exchange:
    prompt = scene.settings.prompts.retrieve
    if scene.example.needs_notes:
        return Exchange("retrieval_alone", scene, prompt, prompt.yes)
    return Exchange("no_retrieval", scene, prompt, prompt.no)


async def _judgement(
    scene: Scene, scored: Scored, embedder: Embedder, *, is_first: bool
) -> Exchange:
    prompt = scene.settings.prompts.relevant
    notes = await notes_from(scene, [scored.passage] if scored.is_relevant else [], embedder)
    return Exchange(
        "relevant" if scored.is_relevant else "irrelevant",
        scene,
        prompt,
        (prompt.yes if scored.is_relevant else prompt.no) + sections(notes),
        {"passage": expstar.shown(scored.passage)},
        teaches_procedure=is_first or not scene.is_checked,
    )
