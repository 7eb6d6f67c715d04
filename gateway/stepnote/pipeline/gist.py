"""Guesses what a sentence is for from its embedding, where no listed phrase gives it away.

It is a kernel ridge classifier on the shipped examples, fitted on whichever embedder is in use.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stepnote.pipeline.english.roles import Gist
from stepnote.pipeline.english.words import grouped_lines
from stepnote.pipeline.ports import Embedder, Floats

# Chosen by leave-one-out on the examples.
_SHARPNESS = 2.0
_RIDGE = 0.1
_BATCH = 256
_UNUSUAL = [gist for gist in Gist if gist is not Gist.ORDINARY]


async def gists(texts: Sequence[str], embedder: Embedder, threshold: float) -> list[Gist]:
    """ORDINARY, unless the other gists' scores add up to `threshold`."""
    if not texts:
        return []
    labelled = [(gist, text) for gist in Gist for text in grouped_lines("examples.txt", gist.value)]
    examples = await embedder.texts([text for _, text in labelled])
    labels = np.array([[gist is kind for kind in _UNUSUAL] for gist, _ in labelled], float)
    weights = np.linalg.solve(_kernel(examples, examples) + _RIDGE * np.eye(len(labels)), labels)
    found = []
    for first in range(0, len(texts), _BATCH):
        scores = _kernel(await embedder.texts(texts[first : first + _BATCH]), examples) @ weights
        found += [
            _UNUSUAL[row.argmax()] if row.sum() >= threshold else Gist.ORDINARY for row in scores
        ]
    return found


def _kernel(rows: Floats, columns: Floats) -> Any:
    return np.exp(_SHARPNESS * (rows @ columns.T - 1))
