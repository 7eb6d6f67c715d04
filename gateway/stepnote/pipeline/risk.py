"""Guesses from its embedding that a step is hazardous, since no list of hazards is complete."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from stepnote.pipeline.classifying import Classifier, Fitting
from stepnote.pipeline.english.words import listed_lines
from stepnote.pipeline.evidence import Evidence
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import Floats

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


async def with_risks(job: Job, steps: Sequence[Evidence]) -> list[Evidence]:
    """Each order is judged alone, since harmless talk around it would water it down."""
    acting = [step for step in steps if step.orders and not step.is_topic]
    if not (acting and job.notes and job.settings.tuning.checks):
        return list(steps)
    embedder = job.models.embedder
    classifier = await _fitting().on(embedder)
    risky = set()
    for step in acting:
        scores = classifier.scores(await embedder.texts([s.order for s in step.orders]))
        if scores.max() >= job.settings.tuning.risk_threshold:
            risky.add(step.index)
    return [replace(step, seems_risky=step.index in risky) for step in steps]
