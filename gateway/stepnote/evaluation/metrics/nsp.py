"""BERT's belief that each predicted step follows the last, in true and in shuffled order."""

import random
from collections.abc import Sequence
from dataclasses import replace

from stepnote.evaluation.metrics.pairs import PairClassifier
from stepnote.evaluation.models import Models
from stepnote.evaluation.rows import Row, by_video, neighbours
from stepnote.evaluation.scores import Score, mean_of_videos

_IS_NEXT = 0


def nsp(rows: Sequence[Row], models: Models) -> list[Score]:
    judge = PairClassifier(models, "nsp", "AutoModelForNextSentencePrediction", max_tokens=128)
    videos = by_video(rows)
    orders = (
        {video: neighbours(own) for video, own in videos.items()},
        {video: neighbours(_shuffled(own)) for video, own in videos.items()},
    )
    odds = judge.classify(pairs for order in orders for pairs in order.values())
    true, shuffled = (
        mean_of_videos(
            {v: [odds[p][_IS_NEXT] if p in odds else 0 for p in own] for v, own in order.items()}
        )
        for order in orders
    )
    # The sums are subtracted; the number of pairs is the same in both orders.
    return [true, shuffled, replace(true, parts=true.parts - shuffled.parts * (1, 0))]


def _shuffled(rows: Sequence[Row]) -> list[Row]:
    """Seeded by the video, so that every run and every system gets the same order."""
    return random.Random(rows[0].video.encode(errors="replace")).sample(rows, len(rows))
