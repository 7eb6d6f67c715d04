"""ExpStar's inference: the procedure, then whether to retrieve, then which passages matter."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from PIL.Image import Image

from stepnote.knowledge.passage import Hit, Passage
from stepnote.knowledge.query import NoteKind, Query
from stepnote.pipeline.english.words import clipped
from stepnote.pipeline.ports import Chat, Retriever
from stepnote.pipeline.records import Judgement
from stepnote.pipeline.replies import ask, odds_of_yes
from stepnote.settings.schema import Settings

_LONGEST_PASSAGE = 120  # words
_DEPTH = 6  # how many times K are fetched, when most will be set aside unread


@dataclass
class Findings:
    retrieval_odds: float
    relevant: dict[NoteKind, list[Hit]] = field(default_factory=dict)
    judgements: list[Judgement] = field(default_factory=list)


@dataclass(frozen=True)
class Commentator:
    """The ExpStar model, set before one step."""

    chat: Chat
    retriever: Retriever
    settings: Settings
    title: str
    history: Sequence[str]
    frames: Sequence[Image] = ()

    async def procedure(self, instruction: str, narration: str) -> str:
        fields = self._fields(instruction=instruction, narration=narration)
        return (await ask(self.chat, self.settings.prompts.procedure, fields, self.frames))["text"]

    async def consult(
        self,
        procedure: str,
        queries: Mapping[NoteKind, str],
        *,
        must_retrieve: bool = False,
        may_apply: Callable[[Hit], bool] | None = None,
    ) -> Findings:
        """The paper's Algorithm 2, up to the set of relevant passages.

        `may_apply` is a cheap test that spares the model passages which cannot be relevant.
        """
        prompts = self.settings.prompts
        fields = self._fields(procedure=procedure)
        findings = Findings(await odds_of_yes(self.chat, prompts.retrieve, fields, self.frames))
        if findings.retrieval_odds < prompts.retrieve.threshold and not must_retrieve:
            return findings
        for kind, query in queries.items():
            hits = await self._top_k(query, kind, may_apply)
            odds = await asyncio.gather(*(self._relevance(procedure, h.passage) for h in hits))
            judged = list(zip(hits, odds, strict=True))
            findings.relevant[kind] = [h for h, p in judged if p >= prompts.relevant.threshold]
            findings.judgements += [
                Judgement(passage=h.passage.id, kind=kind, score=h.score, relevance=p)
                for h, p in judged
            ]
        return findings

    async def notes(self, procedure: str, passages: Sequence[Passage]) -> dict[str, str]:
        """The principle and the safety note, each empty where the model sees no need."""
        fields = self._fields(procedure=procedure, passages="\n".join(map(_shown, passages)))
        return await ask(self.chat, self.settings.prompts.notes, fields, self.frames)

    async def _top_k(
        self, query: str, kind: NoteKind, may_apply: Callable[[Hit], bool] | None
    ) -> list[Hit]:
        k = self.settings.retrieval.top_k
        if may_apply is None:
            return await self.retriever.search(Query(query, kind=kind), k)
        found = await self.retriever.search(Query(query, kind=kind), k * _DEPTH)
        return [hit for hit in found if may_apply(hit)][:k]

    async def _relevance(self, procedure: str, passage: Passage) -> float:
        fields = self._fields(procedure=procedure, passage=_shown(passage))
        return await odds_of_yes(self.chat, self.settings.prompts.relevant, fields, self.frames)

    def _fields(self, **own: str) -> dict[str, str]:
        return {"title": self.title, "history": " ".join(self.history), **own}


def _shown(passage: Passage) -> str:
    return clipped(f"{passage.title}: {passage.text}", _LONGEST_PASSAGE)
