"""Times the sentences of a segment. A server may give several as one, and no times for words."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from stepnote.document import Cue
from stepnote.knowledge.sentences import split_sentences

_PULL = 0.4  # seconds of pause that are worth a second's distance from the estimate
_FULL_STOP = 0.7  # a longer pause is no surer a sign
_REACH = 1.5


def timed(segment: Cue, voiced: Sequence[tuple[float, float]]) -> list[Cue]:
    """Share the voiced time out by length, then move each border to a pause near it."""
    texts = [
        text
        for sentence in split_sentences(segment.text)
        for text in re.findall(r"[^。？！]+[。？！]*", sentence)
    ]
    inside = ((max(start, segment.start), min(end, segment.end)) for start, end in voiced)
    bursts = [(start, end) for start, end in inside if end > start]
    if not (bursts and texts):
        return [segment]
    spoken = list(accumulate(end - start for start, end in bursts))
    pauses = [(before[1], after[0]) for before, after in pairwise(bursts)]
    cues, start, used = [], bursts[0][0], 0.0
    for place, text in enumerate(texts[:-1]):
        estimate = used + (spoken[-1] - used) * len(text) / sum(map(len, texts[place:]))
        near = [
            (min(resume - stop, _FULL_STOP) - _PULL * abs(at - estimate), at, stop, resume)
            for at, (stop, resume) in zip(spoken, pauses, strict=False)
            if at > used and abs(at - estimate) <= _REACH
        ]
        if near:
            _, used, stop, resume = max(near)
        else:
            at, burst = next(p for p in zip(spoken, bursts, strict=True) if p[0] >= estimate)
            used, stop = estimate, burst[1] - (at - estimate)
            resume = stop
        cues.append(Cue(start=start, end=max(start, stop), text=text.strip()))
        start = resume
    return [*cues, Cue(start=start, end=max(start, bursts[-1][1]), text=texts[-1].strip())]
