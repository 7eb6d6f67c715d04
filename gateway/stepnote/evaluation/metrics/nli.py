"""Contradiction, by a model of natural language inference."""

from collections.abc import Sequence

import numpy as np

from stepnote.errors import ModelError
from stepnote.evaluation.metrics.pairs import Pair, PairClassifier
from stepnote.evaluation.models import DEFAULTS, Models
from stepnote.evaluation.rows import Row, by_video, neighbours
from stepnote.evaluation.scores import Score, mean_of_rows, mean_of_videos, referenced


def against_references(rows: Sequence[Row], models: Models) -> list[Score]:
    """DynaStride's description: the probability that a prediction contradicts its reference."""
    judge = _judge(models)
    label = judge.labels["contradiction"]
    each = [[(row.text, text) for text in row.references] for row in referenced(rows)]
    odds = judge.classify(each)
    # A missing prediction counts as a contradiction, or failing would improve the score.
    values = (min(odds[pair][label] if pair in odds else 1 for pair in own) for own in each)
    return [mean_of_rows(rows, values)]


def between_steps(rows: Sequence[Row], models: Models) -> list[Score]:
    """DynaStride's code, which counts entailments by mistake; then what it meant to count."""
    judge = _judge(models)
    videos = {video: neighbours(own) for video, own in by_video(rows).items()}
    odds, labels = judge.classify(videos.values()), judge.labels

    def verdict(pair: Pair) -> int:
        return int(np.argmax(odds[pair])) if pair in odds else labels["contradiction"]

    return [
        mean_of_videos({v: [verdict(p) == labels[name] for p in own] for v, own in videos.items()})
        for name in ("entailment", "contradiction")
    ]


def _judge(models: Models) -> PairClassifier:
    judge = PairClassifier(models, "nli", "AutoModelForSequenceClassification", max_tokens=256)
    # Models number these labels differently, so only their names can be trusted.
    if not {"entailment", "contradiction"} <= judge.labels.keys():
        raise ModelError(
            f"{models.names['nli']} has no labels named entailment and contradiction; "
            f"choose a model that has, such as {DEFAULTS['nli']}."
        )
    return judge
