"""Films the bench, by hard cuts or in one shot that follows the hands."""

import math
import random
from collections.abc import Iterator

from PIL import Image

from samples.drawing import HEIGHT, WIDTH

from .bench import Bench
from .lettering import letter
from .source import Source
from .timeline import Timed

SIZE = 480, 270
FRAME_RATE = 5
ZOOMS = 1.03, 1.3, 1.6


def cuts(source: Source, timeline: list[Timed]) -> list[float]:
    """Some steps start on a cut and others have one inside, so cuts do not give the steps away."""
    if source.camera != "cuts":
        return []
    chance = random.Random(source.seed + 1)
    starts = [timed.start for timed in timeline[1:]]
    on_starts = chance.sample(starts, len(starts) // 2)
    inside = [
        timed.start + (timed.end - timed.start) * chance.uniform(0.35, 0.65)
        for timed in chance.sample(timeline, len(timeline) // 3)
    ]
    return sorted(on_starts + inside)


def frames(source: Source, timeline: list[Timed]) -> Iterator[Image.Image]:
    chance = random.Random(source.seed + 2)
    bench, coming = Bench(timeline, source.markings), cuts(source, timeline)
    light = Image.new("RGB", SIZE, tuple(chance.randrange(60, 256) for _ in "rgb"))
    cues = [cue for timed in timeline if timed.part.caption for cue in timed.cues]
    zoom, centre = ZOOMS[0] if coming else chance.uniform(1.05, 1.3), WIDTH / 2
    for number in range(math.floor(timeline[-1].end * FRAME_RATE)):
        now = number / FRAME_RATE
        centre += 0.12 * (bench.focus(now) - centre)
        if coming and now >= coming[0]:
            coming.pop(0)
            zoom, centre = chance.choice([z for z in ZOOMS if z != zoom]), bench.focus(now)
        wide, tall = WIDTH / zoom, HEIGHT / zoom
        # A continuous shot is hand-held.
        shake = 0 if source.camera == "cuts" else math.sin(1.3 * now) + math.sin(3.1 * now)
        left = min(max(centre - wide / 2, 3), WIDTH - wide - 3) + shake
        top = (HEIGHT - tall) * 0.75 + shake / 2
        view = left, top, left + wide, top + tall
        frame = Image.blend(bench.picture(now).resize(SIZE, box=view), light, 0.14)
        letter(frame, source, next((c.words for c in cues if c.start <= now < c.end), ""))
        yield frame
