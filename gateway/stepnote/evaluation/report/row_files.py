"""Each run as rows that `stepnote score` reads, with the whole step beside them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from stepnote.evaluation.pairing import Pair, paired
from stepnote.evaluation.results import Trial


def file_stems(systems: Iterable[str]) -> dict[str, str]:
    """For each system's name, a distinct one that is safe on any disk."""
    stems: dict[str, str] = {}
    for name in dict.fromkeys(systems):
        stem = re.sub(r"[^A-Za-z0-9_.=+-]+", "_", name).strip("._-")[:80] or "system"
        while stem.lower() in map(str.lower, stems.values()):
            stem += "_"
        stems[name] = stem
    return stems


def row_files(trials: Sequence[Trial], *, is_commentary: bool) -> dict[str, str]:
    """By file name."""
    stems = file_stems(trial.system.name for trial in trials)
    return {
        f"{stems[trial.system.name]}.{trial.mode}.seed{seed}.jsonl": "".join(
            _lines(paired(run, trial.mode), is_commentary)
        )
        for trial in trials
        for seed, run in enumerate(trial.seeds)
    }


def _lines(pairs: Sequence[Pair], is_commentary: bool) -> Iterator[str]:
    numbers: Counter[str] = Counter()
    for pair in pairs:
        row = pair.row(is_commentary=is_commentary)
        numbers[row.video] = max(numbers[row.video] + 1, pair.outcome.video.case.first_number)
        stated = {} if row.reference_safety is None else {"reference_safety": row.reference_safety}
        fields = {
            "video": row.video,
            "step": numbers[row.video],
            "reference": list(row.references) or None,
            "prediction": row.prediction,
            **stated,
            "prediction_safety": row.prediction_safety,
            "reference_span": row.reference_span,
            "prediction_span": row.prediction_span,
            "narrated": pair.outcome.video.is_narrated,
            "written": pair.step.model_dump() if pair.step else None,
        }
        yield json.dumps(fields, ensure_ascii=False) + "\n"
