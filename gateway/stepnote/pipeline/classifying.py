"""Kernel ridge classifiers on shipped examples, fitted on whichever embedder is in use."""

from dataclasses import dataclass

import numpy as np

from stepnote.pipeline.ports import Floats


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


def _kernel(rows: Floats, columns: Floats, sharpness: float) -> Floats:
    return np.asarray(np.exp(sharpness * (rows @ columns.T - 1)), np.float32)
