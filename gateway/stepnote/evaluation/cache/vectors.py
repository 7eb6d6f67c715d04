"""The scoring models' embeddings, so that texts which were scored before load no model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stepnote import hub
from stepnote.evaluation.cache.store import Store, key_of
from stepnote.evaluation.models import Models, Progress


class CachedVectors(Models):
    def __init__(self, store: Store, progress: Progress) -> None:
        super().__init__({}, progress)
        self._store = store

    def vectors(self, role: str, texts: Sequence[str]) -> dict[str, NDArray[np.float64]]:
        model = [self.names[role], hub.revision(self.names[role])]
        keys = {text: key_of("scoring", model, text) for text in texts if text}
        known = {text: kept for text, key in keys.items() if (kept := self._store.get(key))}
        if new := [text for text in keys if text not in known]:
            made = super().vectors(role, new)
            for text in new:
                known[text] = made[text].astype("<f4").tobytes()
                self._store.put(keys[text], known[text])
        found = {text: np.frombuffer(kept, "<f4").astype(float) for text, kept in known.items()}
        return found | {"": np.zeros_like(next(iter(found.values())))}
