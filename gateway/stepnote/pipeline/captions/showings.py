"""Follows each block of text from frame to frame, and settles on one reading of it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from stepnote.pipeline.captions.blocks import Block
from stepnote.pipeline.text.words import negates

INTERVAL = 1.0  # seconds between the frames that are looked at

_BLINK = 2.5 * INTERVAL  # a block that is missed in one frame is still the same block
_SIMILAR = 0.7
_SURE = 0.8
_MOST_READINGS = 16


@dataclass
class _Reading:
    block: Block
    frames: int = 1
    struck: int = 0

    @property
    def confidence(self) -> float:
        return min(word.confidence for word in self.block.words)

    @property
    def is_firm(self) -> bool:
        return self.frames > 1 and self.confidence >= _SURE


@dataclass
class Showing:
    """One text, for as long as it stays in its place."""

    first: float
    last: float
    readings: dict[str, _Reading] = field(default_factory=dict)
    is_steady: bool = False

    @property
    def start(self) -> float:
        return self.first - INTERVAL / 2

    @property
    def end(self) -> float:
        return self.last + INTERVAL / 2

    @property
    def block(self) -> Block:
        return self._best.block

    @property
    def is_struck_out(self) -> bool:
        return any(reading.struck for reading in self.readings.values())

    @property
    def unsure(self) -> list[str]:
        """Words that the model doubted, or that another frame gave differently."""
        best = self._best
        words = [word.text for word in best.block.words if word.confidence < _SURE]
        own = [word.text for word in best.block.words]
        for other in self.readings.values():
            if _key(other.block.text) in _key(best.block.text) and not _cuts_a_number(other, best):
                continue  # a part of it, as it fades or is typed
            theirs = other.block.words
            matcher = SequenceMatcher(None, [*map(_key, own)], [_key(w.text) for w in theirs])
            for change, a, b, c, d in matcher.get_opcodes():
                mine, rival = " ".join(own[a:b]), " ".join(word.text for word in theirs[c:d])
                if change in ("equal", "delete") or _key(mine) == _key(rival):
                    continue
                matters = re.search(r"\d", mine + rival) or negates(rival)
                credible = all(word.confidence >= _SURE for word in theirs[c:d])
                if (matters and (mine or credible)) or (credible and mine):
                    words.append(mine or rival)
        return list(dict.fromkeys(words))

    @property
    def _best(self) -> _Reading:
        def support(key: str) -> tuple[float, float]:
            # A part of a text speaks for the whole, unless the whole is a doubtful reading.
            own = self.readings[key]
            is_sound = own.confidence >= _SURE or own.frames > 1
            parts = [r for k, r in self.readings.items() if r is own or (is_sound and k in key)]
            return sum(part.frames * part.confidence for part in parts), own.confidence

        return self.readings[max(self.readings, key=support)]

    def absorb(self, other: "Showing") -> None:
        self.last = max(self.last, other.last)
        self.is_steady |= other.is_steady
        for key, theirs in other.readings.items():
            if own := self.readings.get(key):
                own.block = max(own, theirs, key=lambda r: (len(r.block.words), r.confidence)).block
                own.frames += theirs.frames
                own.struck += theirs.struck
            elif len(self.readings) < _MOST_READINGS:  # a timer would add one every second
                self.readings[key] = theirs


class Follower:
    """Give it the frames' blocks in order."""

    def __init__(self) -> None:
        self._open: list[Showing] = []
        self._closed: list[Showing] = []

    def add(self, time: float, blocks: Sequence[Block]) -> None:
        self._closed += [run for run in self._open if time - run.last > 1.5 * INTERVAL]
        self._open = [run for run in self._open if time - run.last <= 1.5 * INTERVAL]
        for block in blocks:
            if not (key := _key(block.text)):
                continue
            struck = any(line.is_struck_out for line in block.lines)
            steady = all(line.is_steady for line in block.lines)
            seen = Showing(time, time, {key: _Reading(block, struck=struck)}, steady)
            same = (r for r in self._open if key in r.readings and r.block.overlaps(block))
            if run := next(same, None):
                seen.is_steady &= run.block.is_set_like(block)
                run.absorb(seen)
            else:
                self._open.append(seen)

    def showings(self) -> list[Showing]:
        """By start, then from the top. Runs that are readings of one text become one."""
        done: list[Showing] = []
        recent: list[Showing] = []
        for run in sorted([*self._closed, *self._open], key=lambda r: (r.first, r.block.box[1])):
            recent = [showing for showing in recent if run.first - showing.last <= _BLINK]
            if earlier := next((s for s in reversed(recent) if _is_same_text(s, run)), None):
                earlier.absorb(run)
            else:
                done.append(run)
                recent.append(run)
        return done


def time_on_screen(showings: Sequence[Showing]) -> list[float]:
    """For each showing, the seconds for which its text is shown in all, wherever and whenever."""
    keys = [_key(showing.block.text) for showing in showings]
    totals: Counter[str] = Counter()
    for key, showing in zip(keys, showings, strict=True):
        totals[key] += round(showing.end - showing.start)
    return [totals[key] for key in keys]


def _is_same_text(earlier: Showing, later: Showing) -> bool:
    if not (earlier.block.overlaps(later.block) or later.block.overlaps(earlier.block)):
        return False
    old, new = _key(earlier.block.text), _key(later.block.text)
    if new in earlier.readings:
        return True
    firm = earlier._best.is_firm and later._best.is_firm
    if firm and negates(earlier.block.text) != negates(later.block.text):
        return False
    if old in new or new in old:  # it is typed out, or a line is lost against the background
        is_cut = _cuts_a_number(earlier._best, later._best)
        return not (firm and (is_cut or _cuts_a_number(later._best, earlier._best)))
    # "Fill tube 1" and "Fill tube 2" are two captions, if each is clearly read for a while.
    return not firm and SequenceMatcher(None, old, new).ratio() >= _SIMILAR


def _cuts_a_number(part: _Reading, whole: _Reading) -> bool:
    """ "5 mL" is no part of "25 mL"."""
    figures = [set(re.findall(r"\d+(?:[.,/]\d+)*", r.block.text)) for r in (part, whole)]
    return bool(figures[0] - figures[1])


def _key(text: str) -> str:
    """Without what readings of one text differ in harmlessly: case, spaces and most stops."""
    return "".join(re.findall(r"[^\W_]|[.,/-](?=\d)|[✗✘✕✖❌×]", text.lower()))
