"""Has the reader tag a narration of any length, and cuts it into clauses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stepnote.pipeline.listening.words import Word
from stepnote.pipeline.ports import OnProgress, Reader
from stepnote.reader.tags import MOST_WORDS, NEW_LINE, WIDTH, Tags

_STRIDE = MOST_WORDS // 2
_LONG_PAUSE = 8.0  # no clause runs across one
_ROLE_WEIGHT = 0.4  # the words of a clause are not independent witnesses to its role
_LEAST = 1e-6


async def tagged(words: Sequence[Word], reader: Reader, on_progress: OnProgress) -> Tags:
    """Windows overlap, and each counts for most where a word has talk on both sides."""
    texts = [(NEW_LINE * word.begins_cue + word.text)[:100] for word in words]
    sums, weights = np.zeros((len(words), WIDTH), np.float32), np.zeros((len(words), 1), np.float32)
    last = max(len(words) - MOST_WORDS, 0)
    for first in [*range(0, last, _STRIDE), last] if words else []:
        on_progress("Reading the narration", first, len(words))
        rows = await reader.tag(texts[first : first + MOST_WORDS])
        places = np.arange(len(rows))
        weight = np.minimum(places + 1, len(rows) - places)[:, None] ** 2
        sums[first : first + len(rows)] += rows * weight
        weights[first : first + len(rows)] += weight
    return Tags(sums / weights)


def clause_edges(words: Sequence[Word], tags: Tags) -> list[slice]:
    """The likeliest cuts, given that a clause has one role (Viterbi)."""
    if not words:
        return []
    roles = _ROLE_WEIGHT * np.log(tags.odds("role").clip(_LEAST))
    stays, opens = np.log(tags.odds("opens").clip(_LEAST)).T
    scores, choices = roles[0], []
    for place, (before, word) in enumerate(pairwise(words), 1):
        is_apart = word.start - before.end > _LONG_PAUSE or before.caption is not word.caption
        anew = scores.max() + opens[place]
        going_on = scores + (-np.inf if is_apart else stays[place])
        choices.append((anew > going_on, scores.argmax()))
        scores = np.maximum(going_on, anew) + roles[place]
    firsts, role = [len(words)], scores.argmax()
    for place in range(len(words) - 1, 0, -1):
        begins, earlier = choices[place - 1]
        if begins[role]:
            firsts.append(place)
            role = earlier
    return [slice(*edges) for edges in pairwise([0, *reversed(firsts)])]
