"""BLEU-1 to 4: cumulative as in DynaStride, and as the bare precisions that ExpStar reports."""

import math
from collections.abc import Sequence
from functools import partial

from stepnote.evaluation.metrics.words import plain_words
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Counts, Score, from_rows, referenced

ORDERS = (1, 2, 3, 4)


def cumulative(rows: Sequence[Row]) -> list[Score]:
    """NLTK's corpus BLEU, from its own pieces, so that a resample need not count again."""
    counts = [_counts(row) for row in referenced(rows)]
    return [from_rows(rows, counts, partial(_bleu, order)) for order in ORDERS]


def precisions(rows: Sequence[Row]) -> list[Score]:
    from sacrebleu import BLEU

    bleu = BLEU(tokenize="13a", effective_order=True)
    found = [bleu.sentence_score(row.text, list(row.references)) for row in referenced(rows)]
    return [
        from_rows(rows, [(own.counts[n - 1], own.totals[n - 1], 1) for own in found], _precision)
        for n in ORDERS
    ]


def _counts(row: Row) -> list[int]:
    """The two lengths, then the matches and the total for each order."""
    from nltk.translate.bleu_score import closest_ref_length, modified_precision

    words, references = plain_words(row.text), [plain_words(text) for text in row.references]
    counts = [len(words), closest_ref_length(references, len(words))]
    for order in ORDERS:
        share = modified_precision(references, words, order)
        counts += [share.numerator, share.denominator]
    return counts


def _bleu(order: int, counts: Counts) -> float:
    from nltk.translate.bleu_score import Fraction, SmoothingFunction, brevity_penalty

    length, reference_length, *grams = map(int, counts)
    matches, totals = grams[0::2], grams[1::2]
    if not totals[0]:  # NLTK counts at least 1 for each row, so there was no row
        return math.nan
    if not matches[0]:
        return 0.0
    shares = [Fraction(matches[n], totals[n], _normalize=False) for n in range(order)]
    smoothed = SmoothingFunction().method4(shares, None, None, hyp_len=length)
    mean_log = math.fsum(math.log(share) for share in smoothed if share > 0) / order
    return float(100 * brevity_penalty(reference_length, length) * math.exp(mean_log))


def _precision(counts: Counts) -> float:
    matches, total, rows = counts
    return float(100 * matches / max(total, 1)) if rows else math.nan
