"""Guesses from its embedding that a step is hazardous, since no list of hazards is complete."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from stepnote.pipeline.ports import Embedder, Floats
from stepnote.pipeline.verify.classifying import Classifier, Fitting
from stepnote.pipeline.verify.hazards import listed_lines

# Chosen by cross-validation over the examples' videos. Their titles added nothing.
_SHARPNESS = 2.0
_RIDGE = 0.3


def examples() -> list[tuple[bool, str, str]]:
    """Whether each is hazardous, its video's title, and the step."""
    rows = (line.split("\t") for line in listed_lines("risks.txt"))
    return [(label == "hazardous", title, step) for label, title, step in rows]


def fit(vectors: Floats, hazardous: Sequence[bool]) -> Classifier:
    return Classifier.fit(vectors, np.array(hazardous, np.float32), _SHARPNESS, _RIDGE)


@cache
def _fitting() -> Fitting:
    labels, _, texts = zip(*examples(), strict=True)
    return Fitting(texts, lambda vectors: fit(vectors, labels))


async def risky(steps: Sequence[Sequence[str]], embedder: Embedder, threshold: float) -> list[bool]:
    """Of each step's orders. Each is judged alone, since harmless ones would water it down."""
    if not any(steps):
        return [False] * len(steps)
    classifier = await _fitting().on(embedder)
    return [
        bool(orders) and bool(classifier.scores(await embedder.texts(orders)).max() >= threshold)
        for orders in steps
    ]
