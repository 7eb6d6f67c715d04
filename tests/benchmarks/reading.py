"""What a video's size and length cost. The decoding is real, and the models are fakes.

python -m tests.benchmarks.reading size      1080p, against a bare decode by ffmpeg
python -m tests.benchmarks.reading length    two hours against twelve minutes
"""

import argparse
import hashlib
import tempfile
import time
from pathlib import Path

from stepnote.media.decode import decode
from stepnote.media.probe import probe
from stepnote.media.voice import find_speech
from stepnote.settings import load_settings
from tests.benchmarks.running import ffmpeg, looped, run
from tests.fakes.models import FakeModels
from tests.sample import VIDEO
from tests.stack.lesson import LINES

ROUNDS = 3
SHORT, LONG = 12 * 60, 120 * 60


def size(folder):
    clip = folder / "clip.mp4"
    # Grain and a bit rate like a phone's, since a drawing decodes in no time.
    picture = "scale=1920:1080,fps=30,noise=alls=6:allf=t"
    ffmpeg("-i", VIDEO, "-t", 12, "-vf", picture, "-preset", "faster", "-b:v", "8M", clip)
    video = looped(clip, 60, folder / "video.mp4")
    rounds = [
        (_seconds(ffmpeg, "-i", video, "-f", "null", "-"), _seconds(_read, video, folder / str(n)))
        for n in range(ROUNDS)
    ]
    bare, ours = map(min, zip(*rounds, strict=True))
    print(f"Reading 1080p: {ours / bare:.2f} times a bare decode")


def _read(video, folder):
    """All that a run does with the file, and as if some stage then looked at every frame kept."""
    probe(video)
    with video.open("rb") as file:
        hashlib.file_digest(file, "sha256")
    side = load_settings("cpu").windows.decoded_side
    recording = decode(
        video, folder, every_seconds=0.5, longest_side=side, audio=True, on_progress=lambda _: None
    )
    assert find_speech(recording)
    for second in recording.times:
        recording.frame(second)


def _seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def length(folder):
    figures = []
    for seconds in (SHORT, LONG):
        video = looped(VIDEO, seconds, folder / f"{seconds}.mp4")
        with FakeModels() as models:
            models.chat.segments = [(5 * n, 5 * n + 4, line) for n, line in enumerate(LINES)]
            measured = run(video, folder / str(seconds), models.variables(), "--profile", "gpu")
            asked = [request.question for request in models.chat.requests if request.is_chat]
        steps = len(measured.document["steps"])
        words, frames = max(len(q.text) for q in asked), max(len(q.images) for q in asked)
        figures.append((steps, measured.seconds, measured.peak_bytes, words, frames))
    names = ("steps", "time", "peak memory", "longest prompt", "most frames in a prompt")
    ratios = (f"{name} {b / a:.2f}" for name, a, b in zip(names, *figures, strict=True))
    print(f"A video {LONG // SHORT} times as long:", ", ".join(ratios))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("measure", choices=("size", "length"))
    with tempfile.TemporaryDirectory() as scratch:
        {"size": size, "length": length}[parser.parse_args().measure](Path(scratch))
