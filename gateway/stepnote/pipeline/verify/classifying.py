"""Kernel ridge classifiers on shipped examples, fitted on whichever embedder is in use."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stepnote.pipeline.ports import Embedder, Floats, ShippedTexts

_PROBES = 4


@dataclass(frozen=True)
class Classifier:
    examples: Floats
    weights: Floats
    sharpness: float

    @classmethod
    def fit(cls, examples: Floats, labels: Floats, sharpness: float, ridge: float) -> "Classifier":
        """`examples` are unit vectors, and `labels` has a row of ones and noughts for each."""
        kernel = _kernel(examples, examples, sharpness) + ridge * np.eye(len(labels))
        return cls(examples, np.linalg.solve(kernel, labels).astype(np.float32), sharpness)

    def scores(self, vectors: Floats) -> Floats:
        return _kernel(vectors, self.examples, self.sharpness) @ self.weights


class Fitting:
    """Keeps the last classifier, since embedding its examples takes longer than a short job."""

    def __init__(self, texts: Sequence[str], fit: Callable[[Floats], Classifier]) -> None:
        self._texts, self._fit = ShippedTexts(texts), fit
        self._last: Classifier | None = None

    async def on(self, embedder: Embedder) -> Classifier:
        # A server may change its model, so an embedder is known by its vectors.
        if last := self._last:
            known, probes = last.examples[:_PROBES], await embedder.texts(self._texts[:_PROBES])
            if known.shape == probes.shape and np.allclose(known, probes, atol=1e-3):
                return last
        self._last = await asyncio.to_thread(self._fit, await embedder.texts(self._texts))
        return self._last


def _kernel(rows: Floats, columns: Floats, sharpness: float) -> Floats:
    return np.asarray(np.exp(sharpness * (rows @ columns.T - 1)), np.float32)
