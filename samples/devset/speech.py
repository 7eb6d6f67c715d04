"""Speaks sentences with a Piper voice, which is downloaded on first use."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np

from .sound import SAMPLE_RATE, Sound, Speaker
from .source import Voice

VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "kristin": "en/en_US/kristin/medium/en_US-kristin-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}


def speaker(voice: Voice, seed: int) -> Speaker:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice, SynthesisConfig

    model, settings = (
        hf_hub_download("rhasspy/piper-voices", VOICES[voice.name] + end) for end in ("", ".json")
    )
    # Piper samples inside its graph, and a session takes its seed when it is made.
    onnxruntime.set_seed(seed)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    config = PiperConfig.from_dict(json.loads(Path(settings).read_bytes()))
    piper = PiperVoice(session=onnxruntime.InferenceSession(model, options), config=config)
    # Resampling makes several speakers of one voice; this undoes its effect on the speed.
    manner = SynthesisConfig(length_scale=voice.pitch / voice.speed)
    stride = voice.pitch * config.sample_rate / SAMPLE_RATE

    @cache
    def speak(sentence: str) -> Sound:
        raw = np.concatenate([p.audio_float_array for p in piper.synthesize(sentence, manner)])
        shifted = np.interp(np.arange(0, len(raw), stride), np.arange(len(raw)), raw)
        return shifted.astype(np.float32)

    return speak
