"""Guesses what a sentence is for from its embedding, where no listed phrase gives it away."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stepnote.pipeline.classifying import Classifier, Fitting
from stepnote.pipeline.english.roles import Gist
from stepnote.pipeline.english.words import grouped_lines
from stepnote.pipeline.ports import Embedder, Floats

# Chosen by leave-one-out on the examples.
_SHARPNESS = 2.0
_RIDGE = 0.1
_LIMIT_SHARE = 0.75  # of the threshold, since a limit has one score and no sum
_BATCH = 256
_UNUSUAL = [Gist.RETRACTS, Gist.FORESHADOWS, Gist.CHATTER]
# The groups of examples that each question is fitted on, and those that it scores.
# Limits are asked about apart, since many of them also sound like a retraction.
_QUESTIONS = (
    (["ordinary", "retracts", "foreshadows", "chatter"], [gist.value for gist in _UNUSUAL]),
    (["ordinary", "chatter", "limits", "no limit"], ["limits"]),
)


async def gists(texts: Sequence[str], embedder: Embedder, threshold: float) -> list[Gist]:
    """The higher the `threshold`, the more of them are ORDINARY."""
    if not texts:
        return []
    classifier = await _fitting().on(embedder)
    found = []
    for first in range(0, len(texts), _BATCH):
        scores = classifier.scores(await embedder.texts(texts[first : first + _BATCH]))
        found += [_gist(row[:-1], row[-1], threshold) for row in scores]
    return found


def _gist(unusual: Floats, limit: float, threshold: float) -> Gist:
    if unusual.sum() >= threshold:
        return _UNUSUAL[unusual.argmax()]
    return Gist.LIMITS if limit >= threshold * _LIMIT_SHARE else Gist.ORDINARY


@cache
def _fitting() -> Fitting:
    names = dict.fromkeys(name for fitted_on, _ in _QUESTIONS for name in fitted_on)
    labelled = [(name, text) for name in names for text in grouped_lines("examples.txt", name)]
    groups = np.array([name for name, _ in labelled])
    return Fitting([text for _, text in labelled], lambda vectors: _fit(vectors, groups))


def _fit(vectors: Floats, groups: NDArray[np.str_]) -> Classifier:
    columns = []
    for fitted_on, scored in _QUESTIONS:
        rows = np.isin(groups, fitted_on)
        labels = (groups[rows, None] == scored).astype(np.float32)
        weights = np.zeros((len(groups), len(scored)), np.float32)
        weights[rows] = Classifier.fit(vectors[rows], labels, _SHARPNESS, _RIDGE).weights
        columns.append(weights)
    return Classifier(vectors, np.hstack(columns), _SHARPNESS)
