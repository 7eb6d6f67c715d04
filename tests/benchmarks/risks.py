"""How well hazardous steps are recognised, on the classifier's own examples, by cross-validation.

    python -m tests.benchmarks.risks

A video's steps stay in one fold, so none is judged by its neighbours.
"""

import asyncio
import zlib

import numpy as np

from stepnote.annotator.wiring import Backends
from stepnote.pipeline.verify import risk
from stepnote.pipeline.verify.hazards import hazards
from stepnote.settings import load_settings

FOLDS = 8


async def main():
    settings = load_settings()
    labels, titles, steps = zip(*risk.examples(), strict=True)
    async with Backends(settings) as backends:
        vectors = await backends.models.embedder.texts(steps)
    hazardous, scores = np.array(labels), np.zeros(len(steps))
    folds = np.array([zlib.crc32(title.encode()) % FOLDS for title in titles])
    for held in (folds == fold for fold in range(FOLDS)):
        scores[held] = risk.fit(vectors[~held], hazardous[~held]).scores(vectors[held])
    listed = np.array([bool(hazards(*pair)) for pair in zip(steps, titles, strict=True)])
    similar = scores >= settings.tuning.risk_threshold
    print(f"{hazardous.sum()} hazardous and {(~hazardous).sum()} harmless steps")
    for name, found in {"listed": listed, "classifier": similar, "both": listed | similar}.items():
        print(f"{name:<10}  {found[hazardous].mean():.0%}  {found[~hazardous].mean():.0%}")


if __name__ == "__main__":
    asyncio.run(main())
