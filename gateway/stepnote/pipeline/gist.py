"""Guesses what a sentence is for from its embedding, where no listed phrase gives it away."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from stepnote.pipeline.classifying import Classifier, Fitting
from stepnote.pipeline.english.roles import Gist
from stepnote.pipeline.english.words import grouped_lines
from stepnote.pipeline.ports import Embedder

# Chosen by leave-one-out on the examples.
_SHARPNESS = 2.0
_RIDGE = 0.1
_BATCH = 256
_UNUSUAL = [gist for gist in Gist if gist is not Gist.ORDINARY]


async def gists(texts: Sequence[str], embedder: Embedder, threshold: float) -> list[Gist]:
    """ORDINARY, unless the other gists' scores add up to `threshold`."""
    if not texts:
        return []
    classifier = await _fitting().on(embedder)
    found = []
    for first in range(0, len(texts), _BATCH):
        scores = classifier.scores(await embedder.texts(texts[first : first + _BATCH]))
        found += [
            _UNUSUAL[row.argmax()] if row.sum() >= threshold else Gist.ORDINARY for row in scores
        ]
    return found


@cache
def _fitting() -> Fitting:
    labelled = [(gist, text) for gist in Gist for text in grouped_lines("examples.txt", gist.value)]
    labels = np.array([[gist is kind for kind in _UNUSUAL] for gist, _ in labelled], np.float32)
    texts = [text for _, text in labelled]
    return Fitting(texts, lambda vectors: Classifier.fit(vectors, labels, _SHARPNESS, _RIDGE))
