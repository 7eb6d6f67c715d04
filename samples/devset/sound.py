"""Mixes the spoken sentences with seeded room noise."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .source import Source
from .timeline import Timed

SAMPLE_RATE = 22_050
# The levels of rumble and mains hum, and the clinks in a minute. Speech is at about 0.08.
NOISES = {
    "room": (0.003, 0, 1),
    "hum": (0.004, 0.006, 2),
    "fan": (0.014, 0.003, 3),
    "busy": (0.018, 0.004, 14),
}

Sound = NDArray[np.float32]
Speaker = Callable[[str], Sound]


def _add(track: Sound, seconds: float, sound: Sound) -> None:
    stretch = track[round(seconds * SAMPLE_RATE) :][: len(sound)]
    stretch += sound[: len(stretch)]


def _room(noise: str, seconds: float, seed: int) -> Sound:
    rumble, hum, clinks = NOISES[noise]
    chance = np.random.default_rng(seed)
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    muffle = np.exp(-np.arange(40) / 8)
    air = np.convolve(chance.standard_normal(len(time)), muffle / np.linalg.norm(muffle), "same")
    swell = 1 + 0.3 * np.sin(time / 3)
    track = (rumble * air * swell + hum * np.sin(2 * np.pi * 100 * time)).astype(np.float32)
    ring = time[: SAMPLE_RATE // 2]
    for start in chance.uniform(0, seconds, round(clinks * seconds / 60)):
        tone = np.sin(2 * np.pi * chance.uniform(300, 3500) * ring) * np.exp(-18 * ring)
        _add(track, start, chance.uniform(0.04, 0.2) * tone)
    return track


def mix(source: Source, timeline: list[Timed], speak: Speaker | None) -> Sound | None:
    """Return None for a video that has no sound track at all."""
    if not source.noise:
        return None
    track = _room(source.noise, timeline[-1].end, source.seed)
    if speak:
        for timed in timeline:
            for cue in timed.cues:
                _add(track, cue.start, 0.6 * speak(cue.words))
    return track.clip(-1, 1)
