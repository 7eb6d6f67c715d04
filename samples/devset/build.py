"""Makes the three files of one video, unless they are already made from the same source."""

import json
from collections.abc import Iterable
from pathlib import Path

import av
from PIL import Image

from . import camera, reference, sound, speech
from .camera import FRAME_RATE
from .sound import SAMPLE_RATE, Sound
from .source import Source, checksum
from .timeline import lay_out


def _encode(path: Path, frames: Iterable[Image.Image], track: Sound | None) -> None:
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
        options = {"crf": "26", "preset": "veryfast", "g": "25", "threads": "1"}
        video = container.add_stream("libx264", FRAME_RATE, options)
        (video.width, video.height), video.pix_fmt = camera.SIZE, "yuv420p"
        if track is not None:
            audio = container.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=48_000)
        for number, frame in enumerate(frames):
            picture = av.VideoFrame.from_image(frame)
            picture.pts = number
            container.mux(video.encode(picture))
            if track is not None:
                first, last = (n * SAMPLE_RATE // FRAME_RATE for n in (number, number + 1))
                samples = av.AudioFrame.from_ndarray(track[None, first:last], "fltp", "mono")
                samples.sample_rate, samples.pts = SAMPLE_RATE, first
                container.mux(audio.encode(samples))
        for stream in container.streams:
            container.mux(stream.encode())


def build(source: Source, out: Path) -> float | None:
    """Return the video's length in seconds, or None if it was up to date."""
    folder = out / source.split
    video, steps, script = (
        folder / (source.name + end) for end in (".mp4", ".reference.json", ".script.srt")
    )
    stamp, made_from = folder / f".{source.name}.sha256", checksum([source.path])
    if all(map(Path.exists, (video, steps, script, stamp))) and stamp.read_text() == made_from:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    # The stamp goes first and comes back last, so an interrupted build is done again.
    stamp.unlink(missing_ok=True)

    speak = speech.speaker(source.voice, source.seed) if source.voice else None
    timeline = lay_out(source, lambda sentence: len(speak(sentence)) / SAMPLE_RATE)
    _encode(video, camera.frames(source, timeline), sound.mix(source, timeline, speak))
    labels = json.dumps(reference.reference(source, timeline), indent=2, ensure_ascii=False)
    steps.write_bytes(f"{labels}\n".encode())
    script.write_bytes(reference.script(timeline).encode())
    stamp.write_text(made_from)
    return timeline[-1].end
