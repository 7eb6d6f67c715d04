"""pycocoevalcap's CIDEr. Only that library's tokenizer needs Java, and it is not used."""

import math
from collections.abc import Sequence

from stepnote.evaluation.metrics.words import plain_words
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, mean_of_rows, referenced


def cider(rows: Sequence[Row]) -> list[Score]:
    """A resample keeps the word weights of the whole file."""
    from pycocoevalcap.cider.cider import Cider

    scored = dict(enumerate(referenced(rows)))
    references = {n: [_plain(text) for text in row.references] for n, row in scored.items()}
    predictions = {n: [_plain(row.text)] for n, row in scored.items()}
    # Among the references of one row, every word has the weight 0, even in a perfect answer.
    if sum(map(any, references.values())) < 2:
        values = [math.nan] * len(scored)
    else:
        _, values = Cider().compute_score(references, predictions)
    return [mean_of_rows(rows, (scale * value for value in values)) for scale in (1, 100)]


def _plain(text: str) -> str:
    return " ".join(plain_words(text))
