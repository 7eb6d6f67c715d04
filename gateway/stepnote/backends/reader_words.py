"""Fits a window into the reader's limits, alike in this process and for the service."""

from collections.abc import Sequence

from stepnote.pipeline.ports import BadReply
from stepnote.reader.tags import MOST_WORDS

MOST_CHARACTERS = 100  # of a word

_ENDING = 10


def fit_words(
    words: Sequence[str], most: int = MOST_WORDS, characters: int = MOST_CHARACTERS
) -> list[str]:
    """A long word loses its middle, which the reader skips. Lone surrogates cannot be read."""
    if len(words) > most:
        raise BadReply(f"the reader takes at most {most} words at once")
    cut = (w if len(w) <= characters else w[: characters - _ENDING] + w[-_ENDING:] for w in words)
    return [word.encode(errors="replace").decode() for word in cut]
