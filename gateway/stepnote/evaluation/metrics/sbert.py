"""The cosine between the embeddings of a prediction and of its nearest reference."""

from collections.abc import Sequence

from stepnote.evaluation.models import Models
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, mean_of_rows, referenced


def with_mpnet(rows: Sequence[Row], models: Models) -> list[Score]:
    return [_cosine(rows, models, "sbert")]


def with_minilm(rows: Sequence[Row], models: Models) -> list[Score]:
    return [_cosine(rows, models, "sbert_minilm")]


def _cosine(rows: Sequence[Row], models: Models, role: str) -> Score:
    vectors = models.vectors(role, [text for row in rows for text in (row.text, *row.references)])
    values = (
        max(float(vectors[row.text] @ vectors[text]) for text in row.references)
        for row in referenced(rows)
    )
    return mean_of_rows(rows, values)
