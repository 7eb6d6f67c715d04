"""The Embedder and Retriever ports in this process."""

from collections.abc import Sequence
from functools import cached_property

from PIL.Image import Image

from stepnote import hub
from stepnote.backends.worker import Worker
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.encoders import FrameEncoder, SentenceEncoder
from stepnote.knowledge.library import Library
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.query import Query
from stepnote.knowledge.starter_base import open_starter
from stepnote.pipeline.ports import Floats
from stepnote.settings import cache_folder
from stepnote.settings.schema import EmbedderRole


class LocalEmbedder:
    def __init__(self, encoders: EmbedderRole, worker: Worker) -> None:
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

    async def search(self, query: Query, k: int) -> list[Hit]:
        return await self._worker.run_model(
            self._encoder.name, lambda _: self._library.search(query, k)
        )

    @cached_property
    def _library(self) -> Library:
        starter = [open_starter(self._encoder, cache_folder())] if self._starter else []
        return Library([*self._own, *starter], self._encoder)
