"""NLTK's METEOR, on each paper's own tokens."""

from collections.abc import Callable, Sequence

from stepnote.evaluation.metrics.wordnet import wordnet
from stepnote.evaluation.metrics.words import plain_words
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, mean_of_rows, referenced


def on_plain_words(rows: Sequence[Row]) -> list[Score]:
    return [_meteor(rows, plain_words)]


def on_treebank_tokens(rows: Sequence[Row]) -> list[Score]:
    """`nltk.word_tokenize`, less its list of English abbreviations, which is a download."""
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    sentences, words = PunktSentenceTokenizer().tokenize, NLTKWordTokenizer().tokenize
    return [_meteor(rows, lambda text: [word for one in sentences(text) for word in words(one)])]


def _meteor(rows: Sequence[Row], split: Callable[[str], list[str]]) -> Score:
    from nltk.translate.meteor_score import meteor_score

    synonyms = wordnet()
    values = (
        100 * meteor_score(map(split, row.references), split(row.text), wordnet=synonyms)
        for row in referenced(rows)
    )
    return mean_of_rows(rows, values)
