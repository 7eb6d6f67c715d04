"""The words that DynaStride's BLEU, METEOR and CIDEr count."""

import string
import unicodedata

_ASCII_PUNCTUATION = dict.fromkeys(map(ord, string.punctuation))


def plain_words(text: str) -> list[str]:
    """Punctuation is deleted and not spaced, so "stir-fry" is one word and "0.5" is "05"."""
    return unicodedata.normalize("NFKC", text).lower().translate(_ASCII_PUNCTUATION).split()
