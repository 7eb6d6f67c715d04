"""The Embedder and Retriever ports in this process."""

from collections.abc import Sequence
from functools import cached_property

from PIL.Image import Image

from stepnote.backends import hub
from stepnote.backends.worker import Checkpoint, Worker
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.encoders import FrameEncoder, SentenceEncoder
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.starter_base import open_starter
from stepnote.pipeline.ports import Floats, NoteKind
from stepnote.settings import cache_folder
from stepnote.settings.schema import Encoders


class LocalEmbedder:
    def __init__(self, encoders: Encoders, worker: Worker) -> None:
        self.sentences = SentenceEncoder(encoders.model, hub.fetch)
        self.frames = FrameEncoder(encoders.image_model, hub.fetch)
        self._worker = worker

    async def texts(self, texts: Sequence[str]) -> Floats:
        encoder = self.sentences
        return await self._worker.run_model(encoder.name, lambda _: encoder.encode(texts))

    async def images(self, images: Sequence[Image]) -> Floats:
        encoder = self.frames
        return await self._worker.run_model(encoder.name, lambda _: encoder.encode(images))


class LocalRetriever:
    def __init__(
        self,
        bases: Sequence[KnowledgeBase],
        encoder: SentenceEncoder,
        worker: Worker,
        *,
        starter: bool,
    ) -> None:
        self._own = list(bases)
        self._encoder = encoder
        self._worker = worker
        self._starter = starter

    async def search(self, query: str, k: int, kind: NoteKind) -> list[Hit]:
        def work(_: Checkpoint) -> list[Hit]:
            vector = self._encoder.encode([query])[0]
            hits = [hit for base in self._bases for hit in base.search(vector, k, kind)]
            # A school's own documents, then the starter base, then the encyclopedia.
            return sorted(hits, key=lambda hit: hit.passage.is_encyclopedic)

        return await self._worker.run_model(self._encoder.name, work)

    @cached_property
    def _bases(self) -> list[KnowledgeBase]:
        if not self._starter:
            return self._own
        return [*self._own, open_starter(self._encoder, cache_folder())]
