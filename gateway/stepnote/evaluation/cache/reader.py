"""The Reader port, answered from the store where possible."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepnote.evaluation.cache.ports import Memory
from stepnote.evaluation.cache.store import key_of
from stepnote.pipeline.ports import Floats, Reader
from stepnote.reader.tags import WIDTH


@dataclass(frozen=True)
class CachedReader:
    """A window is kept whole, since each word's tags depend on all the others."""

    reader: Reader
    memory: Memory

    async def tag(self, words: Sequence[str]) -> Floats:
        store = self.memory.store
        key = key_of(await self.memory.identify("reader"), "tag", list(words))
        if (kept := store.get(key)) is None:
            kept = np.asarray(await self.reader.tag(words), "<f4").tobytes()
            store.calls["made"] += 1
            store.put(key, kept)
        else:
            store.calls["cached"] += 1
        return np.frombuffer(kept, "<f4").reshape(len(words), WIDTH).astype(np.float32)
