"""How often a tricky narration becomes a wrong instruction with no flag, on the real models.

    python -m tests.benchmarks.narrations [FILE.jsonl] [--show]

A line has `cues`, and the patterns `wrong` (a wrong order) and `right` (what a right one keeps).
"""

import argparse
import asyncio
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from stepnote.annotator.wiring import Backends
from stepnote.pipeline import flow
from stepnote.pipeline.assembly import finished_steps
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import Reply
from stepnote.settings import load_settings
from tests.fakes.ports import FakeEmbedder, FakeFootage, transcript_of


class TextOnly(FakeEmbedder):
    """There is no video, so only the frames' vectors are made up."""

    def __init__(self, real):
        self.texts = real.texts


class Blind:
    async def write(self, messages, **_):
        return Reply("A person is working | table", finished=True)


async def steps_for(cues, models, settings):
    timed = [(4 * place, 4 * place + 3.6, text) for place, text in enumerate(cues)]
    footage, transcript = FakeFootage(4 * len(cues) + 1), transcript_of(*timed)
    job = Job(footage, models, settings, title="A lesson", transcript=transcript, notes=False)
    return finished_steps([record async for record in flow.run(job)])


def verdict(case, steps):
    unflagged = [step.instruction or "" for step in steps if not step.flags]
    if case["wrong"]:
        parts = [part for text in unflagged for part in (text, *text.split("; "))]
        wrong = any(re.search(case["wrong"], part, re.IGNORECASE) for part in parts)
        return "trap: wrong and unflagged" if wrong else "trap: safe"
    keeping = [s for s in steps if re.search(case["right"], s.instruction or "", re.IGNORECASE)]
    if any(step.kind == "action" and not step.flags for step in keeping):
        return "plain: an unflagged order"
    return "plain: quoted or flagged" if keeping else "plain: lost"


async def main(path, show):
    settings, counts = load_settings(), Counter()
    async with Backends(settings) as backends:
        real = backends.models
        models = replace(real, vlm=Blind(), embedder=TextOnly(real.embedder))
        for line in path.read_text(encoding="utf-8").splitlines():
            case = json.loads(line)
            steps = await steps_for(case["cues"], models, settings)
            counts[result := verdict(case, steps)] += 1
            if show:
                print(result, case["cues"], [step.instruction for step in steps], flush=True)
    for result, count in sorted(counts.items()):
        print(f"{count:4}  {result}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument("--show", action="store_true", help="print each case")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.file, arguments.show))
