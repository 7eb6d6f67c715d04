"""The Reader port in this process."""

from collections.abc import Sequence

import numpy as np

from stepnote import hub
from stepnote.backends.reader_folder import opening
from stepnote.backends.reader_words import fit_words
from stepnote.backends.worker import Checkpoint, Worker
from stepnote.pipeline.ports import Floats
from stepnote.reader.card import folder_of
from stepnote.reader.tagger import Tagger
from stepnote.reader.tags import WIDTH


class LocalReader:
    def __init__(self, reader: str, worker: Worker) -> None:
        """`reader` is the setting `embedder.reader`."""
        self._reader = reader
        self._tagger = Tagger(folder_of(reader))
        self._worker = worker

    @property
    def name(self) -> str:
        with opening(self._reader):
            return self._tagger.name

    @property
    def base_model(self) -> str:
        with opening(self._reader):
            return self._tagger.base_model

    def prepare(self) -> str:
        """Downloads the base model, and loads nothing. Returns what identifies all the weights."""
        return f"{self.name}@{hub.revision(self.base_model)}"

    async def tag(self, words: Sequence[str]) -> Floats:
        if not (fitted := fit_words(words)):
            return np.zeros((0, WIDTH), np.float32)

        def work(_: Checkpoint) -> Floats:
            with opening(self._reader):
                rows = self._tagger.tag(fitted)
            if not np.isfinite(rows).all():
                raise ValueError("it gave odds that are not finite")
            return rows

        return await self._worker.run_model(self.name, work)
