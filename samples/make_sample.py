"""Draws and narrates the demo video, and writes its subtitles and reference steps beside it.

The script, drawing and reference steps are model-written. The voice is Piper's
en_US-ljspeech-medium, trained on the public-domain LJ Speech recordings, and is downloaded on first
use. Piper is not a dependency of stepnote, so run this in an environment of its own:

    python -m venv /tmp/sample
    /tmp/sample/bin/pip install piper-tts av pillow huggingface-hub
    /tmp/sample/bin/python samples/make_sample.py
"""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import scenes
from drawing import HEIGHT, WIDTH, Canvas
from numpy.typing import NDArray

TITLE = "Making red cabbage indicator"
VIDEO = Path(__file__).with_name("red-cabbage.mp4")
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FRAME_RATE = 15
SAMPLE_RATE = 22_050
PAUSE_BEFORE_SENTENCE = 0.3
PAUSE_AFTER_SCENE = 0.75

Sound = NDArray[np.float32]


@dataclass(frozen=True)
class Scene:
    draw: Callable[[Canvas, float], None]
    narration: Sequence[str]
    step: str | None = None


SCRIPT = [
    Scene(scenes.greeting, ["Hello, everyone.", "Today we are making red cabbage indicator."]),
    Scene(
        scenes.chop,
        ["First, chop two red cabbage leaves into small pieces."],
        "Chop two red cabbage leaves into small pieces.",
    ),
    Scene(
        scenes.cover,
        [
            "Cover the pieces with 200 millilitres of boiling water.",
            "Be careful, boiling water can burn your skin.",
        ],
        "Cover the pieces with 200 mL of boiling water.",
    ),
    Scene(
        scenes.soak,
        ["Leave the cabbage to soak for ten minutes."],
        "Leave the cabbage to soak for ten minutes.",
    ),
    Scene(
        scenes.strain,
        ["Next, filter the purple liquid into two beakers."],
        "Filter the purple liquid into two beakers.",
    ),
    Scene(
        scenes.add_vinegar,
        ["Add a little vinegar to the first beaker."],
        "Add a little vinegar to the first beaker.",
    ),
    Scene(
        scenes.add_baking_soda,
        ["Then stir some baking soda into the second beaker."],
        "Stir some baking soda into the second beaker.",
    ),
    Scene(
        scenes.compare,
        [
            "The first turns pink, and the second turns blue.",
            "This is because red cabbage contains a pigment that changes colour with pH.",
        ],
        "The liquid turns pink with vinegar and blue with baking soda.",
    ),
    Scene(scenes.sign_off, ["Thanks for watching, and see you next time."]),
]


@dataclass(frozen=True)
class Span:
    start: float
    end: float


def load_voice() -> Callable[[str], Sound]:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice = PiperVoice.load(model, config)
    return lambda text: np.concatenate([part.audio_float_array for part in voice.synthesize(text)])


def narrate() -> tuple[Sound, list[Span], list[tuple[Span, str]]]:
    """Return the sound track, the span of each scene, and each sentence with its span."""
    speak = load_voice()
    pieces: list[Sound] = []
    spans, cues = [], []

    def now() -> float:
        return sum(map(len, pieces)) / SAMPLE_RATE

    def pause(seconds: float) -> None:
        pieces.append(np.zeros(round(seconds * SAMPLE_RATE), dtype=np.float32))

    for scene in SCRIPT:
        scene_start = now()
        for sentence in scene.narration:
            pause(PAUSE_BEFORE_SENTENCE)
            start = now()
            pieces.append(0.8 * speak(sentence))
            cues.append((Span(start, now()), sentence))
        pause(PAUSE_AFTER_SCENE)
        spans.append(Span(scene_start, now()))
    return np.concatenate(pieces), spans, cues


def write_video(sound: Sound, spans: Sequence[Span]) -> None:
    with av.open(str(VIDEO), "w", options={"movflags": "+faststart"}) as container:
        video = container.add_stream("libx264", FRAME_RATE, {"crf": "27", "tune": "animation"})
        video.width, video.height, video.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        audio = container.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=48_000)

        for scene, span in zip(SCRIPT, spans, strict=True):
            numbers = range(round(span.start * FRAME_RATE), round(span.end * FRAME_RATE))
            for at, number in enumerate(numbers):
                canvas = Canvas()
                scene.draw(canvas, at / len(numbers))
                picture = av.VideoFrame.from_image(canvas.finish())
                picture.pts = number
                container.mux(video.encode(picture))

                first, last = (n * SAMPLE_RATE // FRAME_RATE for n in (number, number + 1))
                samples = av.AudioFrame.from_ndarray(sound[None, first:last], "fltp", "mono")
                samples.sample_rate, samples.pts = SAMPLE_RATE, first
                container.mux(audio.encode(samples))
        container.mux(video.encode())
        container.mux(audio.encode())


def write_subtitles(cues: Sequence[tuple[Span, str]]) -> None:
    def stamp(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"00:{minutes:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"

    blocks = [
        f"{number}\n{stamp(span.start)} --> {stamp(span.end)}\n{text}\n"
        for number, (span, text) in enumerate(cues, 1)
    ]
    VIDEO.with_suffix(".srt").write_bytes("\n".join(blocks).encode())


def write_reference(spans: Sequence[Span]) -> None:
    steps = [
        {"start": round(span.start, 2), "end": round(span.end, 2), "text": scene.step}
        for scene, span in zip(SCRIPT, spans, strict=True)
        if scene.step
    ]
    reference = json.dumps({"title": TITLE, "steps": steps}, indent=2) + "\n"
    VIDEO.with_suffix(".reference.json").write_bytes(reference.encode())


if __name__ == "__main__":
    sound, spans, cues = narrate()
    write_video(sound, spans)
    write_subtitles(cues)
    write_reference(spans)
