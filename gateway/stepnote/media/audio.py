"""Keeps a video's sound on disk as 16 kHz mono, each sample at its place on the picture's clock."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from av.audio.frame import AudioFrame
from av.audio.resampler import AudioResampler
from numpy.typing import NDArray

SAMPLE_RATE = 16_000

_SAMPLE = np.dtype(np.int16)
# Timestamps jitter. Following every small slip would put clicks into the speech.
_MAX_DRIFT = 0.05


class SoundWriter:
    """Writes raw samples. Whatever it skips over in the file reads back as silence."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._resampler: AudioResampler | None = None
        self._source: tuple[str, str, int] | None = None
        self._next_time = 0.0
        self._next_sample = 0

    def add(self, time: float | None, frame: AudioFrame) -> None:
        time = self._next_time if time is None else time
        source = (frame.format.name, frame.layout.name, frame.sample_rate)
        slipped = abs(time - self._next_time) > _MAX_DRIFT
        resampler = self._resampler
        if resampler is None or source != self._source or slipped:
            self.flush()
            resampler = AudioResampler("s16", "mono", SAMPLE_RATE, threads=1)
            self._source = source
            self._next_time, self._next_sample = time, round(time * SAMPLE_RATE)
        self._write(resampler.resample(frame))
        self._resampler = resampler  # Only one that has worked can be flushed.
        self._next_time += frame.samples / frame.sample_rate

    def flush(self) -> None:
        resampler, self._resampler = self._resampler, None
        if resampler is not None:
            self._write(resampler.resample(None))

    def _write(self, frames: list[AudioFrame]) -> None:
        for frame in frames:
            samples = frame.to_ndarray()[0]
            offset = max(self._next_sample, 0) * _SAMPLE.itemsize
            if self._file.tell() != offset:
                self._file.seek(offset)
            self._file.write(samples[max(-self._next_sample, 0) :].tobytes())
            self._next_sample += len(samples)


def read_sound(path: Path, start: float, end: float) -> NDArray[np.float32]:
    """The samples between two times, from -1 to 1; silence where the file has ended."""
    first = round(start * SAMPLE_RATE)
    sound = np.zeros(max(round(end * SAMPLE_RATE) - first, 0), np.float32)
    with path.open("rb") as file:
        file.seek(first * _SAMPLE.itemsize)
        stored = np.frombuffer(file.read(len(sound) * _SAMPLE.itemsize), _SAMPLE)
    sound[: len(stored)] = stored / np.float32(32768)
    return sound
