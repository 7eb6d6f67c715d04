"""Places the parts of a source in time, around the length of each sentence."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from .source import Part, Source


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    words: str


@dataclass(frozen=True)
class Timed:
    """`start` and `end` bound the drawn action, which is where a person would mark a step."""

    part: Part
    start: float
    end: float
    cues: tuple[Cue, ...]


def sentences(words: str) -> list[str]:
    return re.split(r"(?<=[.?!]) ", words) if words else []


def lay_out(source: Source, seconds_to_say: Callable[[str], float]) -> list[Timed]:
    chance = random.Random(source.seed)

    def pause(least: float, most: float) -> float:
        return source.pace * chance.uniform(least, most)

    timeline, now = [], 0.5
    for part in source.parts:
        start, cues = now, []
        # Hands often start before the words do, and finish after them.
        now += pause(0, 1.2) if part.text else 0
        for at, sentence in enumerate(sentences(part.say)):
            now += pause(0.15, 0.5) if at else 0
            cues.append(Cue(now, now + seconds_to_say(sentence), sentence))
            now = cues[-1].end
        if part.caption:
            cues.append(Cue(now, now + 2 + len(part.caption) / 20, part.caption))
            now = cues[-1].end
        now += part.hold + (pause(0.3, 2.2) if part.text else pause(0.2, 0.6))
        timeline.append(Timed(part, start, now, tuple(cues)))
        # Most steps run straight into the next.
        now += pause(0.3, 1.2) if chance.random() < 0.3 else 0
    return timeline
