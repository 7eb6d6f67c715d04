"""stepnote against video-analyzer, on one vLLM server and the first 15 seconds of a video.

python -m tests.benchmarks.peer VIDEO --url URL --model NAME --program PATH/TO/video-analyzer

That model takes every chat role of both. Both hear with the same Whisper, in their own process.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from stepnote.backends.conversion import quantised_whisper
from stepnote.settings import load_settings
from tests.benchmarks.running import ffmpeg, run

SECONDS = 15


def prompt_tokens(url):
    families = text_string_to_metric_families(httpx.get(url.removesuffix("v1") + "metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == "vllm:prompt_tokens_total")


def ours(clip, given):
    variables = {}
    for role in ("VLM", "AGGREGATOR", "EXPSTAR"):
        variables |= {f"STEPNOTE_{role}__URL": given.url, f"STEPNOTE_{role}__MODEL": given.model}
    steps = run(clip, clip.parent / "ours", variables).document["steps"]
    assert all(step["instruction"] for step in steps), "A step failed, so it was not paid for."
    return " ".join(step["instruction"] for step in steps)


def theirs(clip, given):
    whisper = quantised_whisper(load_settings("cpu").speech.model)
    server = ["--api-url", given.url, "--api-key", "none", "--model", given.model]
    command = [given.program, clip, "--client", "openai_api", *server, "--whisper-model", whisper]
    subprocess.run([*command, "--log-level", "ERROR"], cwd=clip.parent, check=True)
    analysis = json.loads((clip.parent / "output" / "analysis.json").read_bytes())
    return f"{len(analysis['frame_analyses'])} frames. {analysis['video_description']['response']}"


def main(given, folder):
    ffmpeg("-i", given.video, "-t", SECONDS, clip := folder / "clip.mp4")
    costs = []
    for system in (ours, theirs):
        began, before = time.perf_counter(), prompt_tokens(given.url)
        written = system(clip, given)
        costs.append((time.perf_counter() - began, prompt_tokens(given.url) - before))
        print(f"{system.__name__}: {costs[-1][1]:.0f} prompt tokens. {written[:300]}", flush=True)
    seconds, tokens = (own / other for own, other in zip(*costs, strict=True))
    print(f"Of video-analyzer's: {seconds:.2f} of the time, {tokens:.2f} of the prompt tokens")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("video", type=Path)
    for flag in ("--url", "--model", "--program"):
        parser.add_argument(flag, required=True)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
