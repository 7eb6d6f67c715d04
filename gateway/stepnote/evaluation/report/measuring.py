"""Scores one run: the metrics of `stepnote score`, then the counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stepnote.errors import StepnoteError
from stepnote.evaluation.cache.store import Store
from stepnote.evaluation.cache.vectors import CachedVectors
from stepnote.evaluation.counts.steps import COUNTS
from stepnote.evaluation.metrics import sbert
from stepnote.evaluation.models import Progress
from stepnote.evaluation.pairing import Pair
from stepnote.evaluation.results import Trial
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score
from stepnote.evaluation.scoring import METRICS, expand, score

QUICK = ("bleu4", "meteor", "rouge_l", "cider", "sbert_minilm", "safety_agreement")
_COSINES = {"sbert_minilm": sbert.with_minilm, "sbert": sbert.with_mpnet}
_NEED_REFERENCE_NOTES = ("safety_agreement", "safety_precision", "safety_recall")


@dataclass(frozen=True)
class Measured:
    pairs: Sequence[Pair]
    scores: dict[str, Score]


class Measurer:
    """A metric that cannot be computed is listed with its cause: hours of work rest on the rest."""

    def __init__(self, metrics: Sequence[str] | None, store: Store, progress: Progress) -> None:
        self.not_computed: dict[str, str] = {}
        self.warnings: dict[str, None] = {}
        self._keys = chosen_metrics(metrics)
        self._vectors = CachedVectors(store, progress)
        self._progress = progress
        self._known: dict[tuple[tuple[str, ...], tuple[Row, ...]], dict[str, Score]] = {}

    def measure(self, trial: Trial, pairs: Sequence[Pair], *, is_commentary: bool) -> Measured:
        rows = [pair.row(is_commentary=is_commentary) for pair in pairs]
        keys = [
            key
            for key in dict.fromkeys([*self._keys, "boundary_f1"])
            if (trial.mode == "found" if key.startswith("boundary") else trial.system.writes)
        ]
        annotated = np.array([[row.reference_safety is not None] for row in rows])
        if not annotated.any():
            keys = [key for key in keys if key not in _NEED_REFERENCE_NOTES]
        if (asked := (tuple(keys), tuple(rows))) not in self._known:  # seeds often agree
            self._known[asked] = self._metrics(rows, keys)
        scores = dict(self._known[asked])
        # A reference that says nothing of notes does not say that there should be none.
        for key in scores.keys() & set(_NEED_REFERENCE_NOTES):
            scores[key] = replace(scores[key], parts=scores[key].parts * annotated)
        return Measured(pairs, scores | (self._counts(pairs) if trial.system.writes else {}))

    def _metrics(self, rows: Sequence[Row], keys: Sequence[str]) -> dict[str, Score]:
        scores = self._scored(rows, [key for key in keys if key not in _COSINES])
        for key in _COSINES.keys() & set(keys):
            try:
                [scores[key]] = _COSINES[key](rows, self._vectors)
            except StepnoteError as error:
                self.not_computed[key] = str(error)
        return {key: scores[key] for key in keys if key in scores}

    def _scored(self, rows: Sequence[Row], keys: Sequence[str]) -> dict[str, Score]:
        if not keys:
            return {}
        try:
            report = score(rows, keys, progress=self._progress)
        except StepnoteError as error:
            # Its message begins with the metrics that it could not compute.
            lost, _, cause = str(error).partition(" cannot be computed. ")
            if not (refused := set(lost.split(", ")) & set(keys)):
                raise
            self.not_computed |= dict.fromkeys(sorted(refused), cause)
            return self._scored(rows, [key for key in keys if key not in refused])
        self.not_computed |= report.not_computed
        self.warnings |= dict.fromkeys(report.warnings)
        return {key: found for key, found in report.scores.items() if key in keys}

    def _counts(self, pairs: Sequence[Pair]) -> dict[str, Score]:
        scores, videos = {}, tuple(pair.name for pair in pairs)
        for key, count in COUNTS.items():
            try:
                scores[key] = Score("row", videos, np.array([count(p) for p in pairs], float))
            except StepnoteError as error:
                self.not_computed[key] = str(error)
        return scores


def chosen_metrics(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return list(QUICK)
    keys = expand(names)
    return list(METRICS) if "all" in map(str.lower, names) else list(dict.fromkeys(keys))
