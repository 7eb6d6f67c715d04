"""DynaStride: caption windows of frames, and stride further while nothing new happens."""

import asyncio
import bisect
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from PIL import Image

from stepnote.pipeline import stillness
from stepnote.pipeline.english.words import action_verb, numbers, significant, verbs
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import BadReply, Chat, Embedder, Floats, Footage
from stepnote.pipeline.records import Span, Window
from stepnote.pipeline.replies import ask
from stepnote.settings.schema import Prompts, Windows


async def look(job: Job, span: Span, most_windows: int) -> list[Window]:
    settings = job.settings

    async def describe(times: Sequence[float]) -> str:
        frames = await frames_at(job.footage, times)
        title = job.title or ""  # a derived title would feed the model its own guess
        return await subcaption(job.models.vlm, frames, title, settings.windows, settings.prompts)

    def is_still(seen: float, times: Sequence[float]) -> bool:
        before = stillness.sketch(job.footage.frame(seen))
        sketches = (stillness.sketch(job.footage.frame(time)) for time in times)
        return not any(stillness.differs(before, after) for after in sketches)

    return await select_windows(
        sample_times(job.footage, span.start, span.end, settings.windows, most_windows),
        describe,
        job.models.embedder,
        settings.windows,
        keep_news=settings.tuning.checks,
        is_still=is_still if settings.tuning.skip_still else None,
    )


def retained(windows: Sequence[Window]) -> list[str]:
    return [window.subcaption or "" for window in windows if window.kept]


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


async def select_windows(
    times: Sequence[float],
    describe: Callable[[Sequence[float]], Awaitable[str]],
    embedder: Embedder,
    settings: Windows,
    *,
    keep_news: bool = True,
    is_still: Callable[[float, Sequence[float]], bool] | None = None,
) -> list[Window]:
    """The paper's Algorithm 1. Returns every window described; the retained ones are `kept`.

    With `keep_news`, a window with a new action, number or negation is never a repeat.
    `is_still` says that a window shows only what the last frame described did.
    """
    windows: list[Window] = []
    last = ""
    last_vector: Floats | None = None
    stride = settings.base_stride
    first, seen = 0, None
    while first < len(times):
        window = times[first : first + settings.size]
        if is_still and seen is not None and await asyncio.to_thread(is_still, seen, window):
            first += settings.base_stride  # looking costs little, so nothing is stridden over
            continue
        try:
            subcaption = await describe(window)
        except BadReply:
            windows.append(Window(first=first, subcaption=None))
            first += stride
            continue
        seen = window[-1]
        vector = (await embedder.texts([subcaption]))[0]
        similarity = None if last_vector is None else float(vector @ last_vector)
        alike = similarity is not None and similarity >= settings.similarity
        repeat = alike and not (keep_news and _facts(subcaption) - _facts(last))
        if repeat:
            stride = int(min(settings.growth * stride, settings.max_stride))
        else:
            last, last_vector, stride = subcaption, vector, settings.base_stride
        windows.append(
            Window(first=first, subcaption=subcaption, similarity=similarity, kept=not repeat)
        )
        first += max(1, stride)
    return windows


def _facts(subcaption: str) -> set[str]:
    """What an embedding hardly notices: the action's verb, a number, a negation."""
    action = subcaption.partition("|")[0]
    named = (action_verb(word) for word in action.split())
    verb = next((verb for verb in named if verb in verbs("concrete")), None)
    negations = {"not", "no", "never", "without"}.intersection(significant(action))
    return {*([verb] if verb else []), *numbers(action), *negations}


async def frames_at(footage: Footage, times: Sequence[float]) -> list[Image.Image]:
    return await asyncio.to_thread(lambda: [footage.frame(time) for time in times])


async def subcaption(
    vlm: Chat, frames: Sequence[Image.Image], title: str, settings: Windows, prompts: Prompts
) -> str:
    """One window as "action | objects"."""
    images = [_strip(frames, settings.frame_side)] if settings.layout == "strip" else frames
    parts = await ask(vlm, prompts.subcaption, {"title": title}, images)
    if not parts.get("objects"):
        with suppress(BadReply):  # the action stands without them
            parts |= await ask(vlm, prompts.objects, {"title": title}, images)
    listed = parts.get("objects", "").rstrip(".").replace(" and ", ",").split(",")
    objects = dict.fromkeys(name.strip() for name in listed if name.strip())
    return f"{parts['action'].rstrip('.')} | {', '.join(objects)}"


def _strip(frames: Sequence[Image.Image], side: int) -> Image.Image:
    strip = Image.new("RGB", (side * len(frames), side))
    for place, frame in enumerate(frames):
        strip.paste(frame.resize((side, side)), (side * place, 0))
    return strip
