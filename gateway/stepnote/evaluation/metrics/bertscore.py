"""BERTScore: rescaled to its baseline as in DynaStride, and raw as in ExpStar."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stepnote import hub
from stepnote.errors import InputError
from stepnote.evaluation.models import Models
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, mean_of_rows, referenced

_PRECISION, _RECALL, _F1 = range(3)


def rescaled(rows: Sequence[Row], models: Models) -> list[Score]:
    name, layer = _known_as(models.names["bertscore"])
    table = files("bert_score") / f"rescale_baseline/en/{name}.tsv"
    if not table.is_file():
        raise InputError(
            f"The bert-score library has no baseline for {name}; "
            "choose a model that has one, such as FacebookAI/roberta-base."
        )
    baseline = np.loadtxt(table.read_text("utf-8").splitlines(), delimiter=",", skiprows=1)
    floor = baseline[layer, 1:]
    values = (_best(rows, models, "bertscore", layer) - floor) / (1 - floor)
    return [mean_of_rows(rows, values[:, column]) for column in (_F1, _PRECISION, _RECALL)]


def raw(rows: Sequence[Row], models: Models) -> list[Score]:
    _, layer = _known_as(models.names["bertscore_expstar"])
    return [mean_of_rows(rows, 100 * _best(rows, models, "bertscore_expstar", layer)[:, _F1])]


def _known_as(model: str) -> tuple[str, int]:
    """The library's name for the model, and the layer that it found best."""
    from bert_score.utils import model2layers

    for name, layer in model2layers.items():
        if Path(name).name == Path(model).name:
            return name, layer
    raise InputError(
        f"The bert-score library does not know which layer of {model} to read; choose a model "
        "that it lists, or name the folder after its model, as in deberta-large-mnli."
    )


def _best(rows: Sequence[Row], models: Models, role: str, layer: int) -> NDArray[np.float64]:
    """Each row's precision, recall and F1, each the highest over its references."""
    from bert_score.utils import bert_cos_score_idf

    tokenizer, model = models.load(role, "AutoModel", num_hidden_layers=layer)
    weights = defaultdict(lambda: 1.0, {tokenizer.cls_token_id: 0, tokenizer.sep_token_id: 0})
    # The library means to give an empty text 0, but fails on one with transformers 5.
    pairs = sorted({(text, row.text) for row in rows if row.text for text in row.references})
    found: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0] * 3)
    with hub.reporting_failure(models.names[role]):
        for chunk in models.chunks(role, pairs):
            references, predictions = map(list, zip(*chunk, strict=True))
            values = bert_cos_score_idf(
                model, references, predictions, tokenizer, weights, False, 32, model.device
            )
            found.update(zip(chunk, values.tolist(), strict=True))
    each = ([found[text, row.text] for text in row.references] for row in referenced(rows))
    return np.array([np.max(own, axis=0) for own in each])
