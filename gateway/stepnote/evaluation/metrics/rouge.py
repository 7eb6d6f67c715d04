"""ROUGE-L's F-measure without stemming, as ExpStar computes it."""

from collections.abc import Sequence

from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, mean_of_rows, referenced


def rouge_l(rows: Sequence[Row]) -> list[Score]:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    # Left to choose this tokenizer itself, the library logs so and sets up the root logger.
    scorer = RougeScorer(["rougeL"], tokenizer=DefaultTokenizer(use_stemmer=False))
    best = (scorer.score_multi(row.references, row.text)["rougeL"] for row in referenced(rows))
    return [mean_of_rows(rows, (100 * own.fmeasure for own in best))]
