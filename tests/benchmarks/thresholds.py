"""How well RET and REL tell model-labelled steps apart, at each threshold, on the real model.

python -m tests.benchmarks.thresholds [--profile NAME]
"""

import argparse
import asyncio
import json
from importlib.resources import files
from pathlib import Path
from statistics import mean

from stepnote.annotator.wiring import Backends
from stepnote.knowledge.sources import read_sources
from stepnote.pipeline.asking.replies import odds_of_yes
from stepnote.settings import load_settings


def report(name, labelled, shipped):
    yes, no = ([odds for odds, label in labelled if label is kind] for kind in (True, False))
    area = mean((a > b) + (a == b) / 2 for a in yes for b in no)
    print(f"{name}: AUC {area:.2f}")
    for threshold in sorted({shipped, *(step / 20 for step in range(6, 20))}):
        kept, wrong = (sum(odds >= threshold for odds in group) for group in (yes, no))
        mark = "  (shipped)" if threshold == shipped else ""
        print(f"  {threshold:.2f}: {kept}/{len(yes)} rightly, {wrong}/{len(no)} wrongly{mark}")


async def main(profile):
    settings = load_settings(profile)
    starter = Path(str(files("stepnote.knowledge") / "starter"))
    passages = {p.id: f"{p.title}: {p.text}" for p in read_sources([starter], None)}
    lines = Path(__file__).with_name("steps.jsonl").read_text(encoding="utf-8").splitlines()
    prompts, retrievals, relevances = settings.prompts, [], []
    async with Backends(settings) as backends:
        chat = backends.models.expstar
        for row in map(json.loads, lines):
            step = {"title": row["title"], "procedure": row["step"], "history": []}
            step |= {"instruction": row["step"], "narration": row["step"]}
            retrievals.append((await odds_of_yes(chat, prompts.retrieve, step), row["needs_note"]))
            for name in [*row["relevant"], *row["irrelevant"]]:
                odds = await odds_of_yes(chat, prompts.relevant, step | {"passage": passages[name]})
                relevances.append((odds, name in row["relevant"]))
    report("RET", retrievals, prompts.retrieve.threshold)
    report("REL", relevances, prompts.relevant.threshold)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--profile")
    asyncio.run(main(parser.parse_args().profile))
