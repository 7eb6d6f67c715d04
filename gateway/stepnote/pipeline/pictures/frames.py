"""Chooses a step's frames."""

import asyncio
import bisect
from collections.abc import Sequence

from PIL import Image

from stepnote.pipeline.ports import Footage
from stepnote.settings.schema import Clip, Windows


def sample_times(
    footage: Footage, start: float, end: float, settings: Windows, most_windows: int
) -> list[float]:
    """The step's sampled frames, thinned evenly if they would fill too many windows."""
    times = footage.times
    inside = times[bisect.bisect_left(times, start) : bisect.bisect_left(times, end)]
    if not settings.every_frames:
        # From the middle of each interval: a step's first frame often shows the step before.
        count = max(1, round((end - start) / settings.every_seconds))
        return evenly(start, end, min(count, most_windows * settings.base_stride))
    most = most_windows * settings.base_stride
    if len(inside) > most:
        return [inside[place * len(inside) // most] for place in range(most)]
    return inside or evenly(start, end, 1)


def evenly(start: float, end: float, count: int) -> list[float]:
    return [start + (place + 0.5) * (end - start) / count for place in range(count)]


async def frames_at(footage: Footage, times: Sequence[float]) -> list[Image.Image]:
    return await asyncio.to_thread(lambda: [footage.frame(time) for time in times])


def strip_of(frames: Sequence[Image.Image], side: int) -> Image.Image:
    strip = Image.new("RGB", (side * len(frames), side))
    for place, frame in enumerate(frames):
        strip.paste(frame.resize((side, side)), (side * place, 0))
    return strip


def clip_times(start: float, end: float, settings: Clip, most: int) -> list[float]:
    """Up to `most`, at the rate at which ExpStar watches a step."""
    return evenly(start, end, min(max(1, round((end - start) / settings.every_seconds)), most))
