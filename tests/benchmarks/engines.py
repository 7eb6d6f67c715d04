"""The quantised engine against plain transformers, on the aggregator's model and prompt.

python -m tests.benchmarks.engines
"""

import asyncio
import json
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

from stepnote.backends.local_chat import LocalChat
from stepnote.backends.worker import Worker
from stepnote.pipeline.asking.replies import ask
from stepnote.settings import load_settings

STEPS = 8


async def rewrite_steps(quantise):
    settings = load_settings("cpu")
    chat = LocalChat(settings.aggregator.model, Worker(), quantise=quantise)
    lines = Path(__file__).with_name("steps.jsonl").read_text(encoding="utf-8").splitlines()

    async def rewrite(line):
        fields = {"title": "", "subcaptions": [json.loads(line)["step"]]}
        return (await ask(chat, settings.prompts.aggregate_picture, fields))["text"]

    await rewrite(lines[-1])  # loads the model
    began = time.perf_counter()
    written = [await rewrite(line) for line in lines[:STEPS]]
    return time.perf_counter() - began, psutil.Process().memory_info().rss, written


def measure(quantise):
    return asyncio.run(rewrite_steps(quantise))


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (quick, small, ours), (slow, large, theirs) = pool.map(measure, [True, False])
    print(f"int8: {slow / quick:.1f} times as fast, in {small / large:.2f} of the memory")
    print(f"{sum(map(str.__eq__, ours, theirs))} of {STEPS} replies are the same")
