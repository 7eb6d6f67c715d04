"""Scores DynaStride's released predictions, beside the scores that its authors published.

python -m tests.benchmarks.published FOLDER [--large VIDEOS]

FOLDER holds published-scores.json, and NAME.jsonl for each run that it names. --large adds
BERTScore, NLI and NSP on that many videos of the first run; the published values are for all 210.
"""

import argparse
import json
import sys
from pathlib import Path

from stepnote.evaluation.metrics import dtw, sbert
from stepnote.evaluation.models import Models
from stepnote.evaluation.row_file import read_rows
from stepnote.evaluation.rows import by_video
from stepnote.evaluation.scoring import score
from stepnote.logs import quieten_libraries

PUBLISHED_AS = {
    "bleu4": "BLEU4",
    "meteor": "METEOR",
    "cider": "CIDEr",
    "sbert": "SBERTSim",
    "dtw_distance": "TemporalAlignment_DTW",
    "bertscore": "FBERT",
    "bertscore_precision": "PBERT",
    "bertscore_recall": "RBERT",
    "nsp_true": "TemporalCoherence_NSP_true",
    "nsp_shuffled": "TemporalCoherence_NSP_shuffled",
    "nsp_delta": "TemporalCoherence_NSP_delta",
    "nli_next_entailment": "TemporalContradictionRate_NLI",
}
TOLERANCES = {"bleu4": 1e-6, "meteor": 1e-6, "cider": 1e-6, "sbert": 1e-3}
LARGE = ["bertscore", "bertscore_precision", "bertscore_recall", "nsp", "nli"]


def compare(title, scores, published):
    """Prints the scores, and returns how many are out of tolerance."""
    print(title)
    misses = 0
    for key, result in scores.items():
        line = f"  {key:<23}{result.value:10.6f}"
        if key in PUBLISHED_AS:
            theirs = published[PUBLISHED_AS[key]]
            line += f"  published {theirs:10.6f}  off by {result.value - theirs:+.1e}"
            misses += key in TOLERANCES and not abs(result.value - theirs) <= TOLERANCES[key]
        print(line, flush=True)
    return misses


def main(folder, large):
    published = json.loads((folder / "published-scores.json").read_text(encoding="utf-8"))
    runs = {name: read_rows(folder / f"{name}.jsonl") for name in published}
    models = Models({}, lambda *_: None)  # shared, so that the references are embedded once
    misses = 0
    for name, rows in runs.items():
        scores = score(rows, ["bleu4", "meteor", "cider"]).scores
        (scores["sbert"],) = sbert.with_mpnet(rows, models)
        scores["dtw_distance"], scores["dtw_similarity"] = dtw.dtw(rows, models)
        misses += compare(f"{name}, {len(rows)} rows", scores, published[name])
    if large:
        name, rows = next(iter(runs.items()))
        sample = [row for own in list(by_video(rows).values())[:large] for row in own]
        compare(f"{name}, first {len(sample)} rows", score(sample, LARGE).scores, published[name])
    return f"{misses} scores are out of tolerance." if misses else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large", type=int, default=0, metavar="VIDEOS")
    quieten_libraries()
    sys.exit(main(**vars(parser.parse_args())))
