"""The list of metrics, and the one function that computes them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from stepnote.errors import InputError, ModelError, StepnoteError
from stepnote.evaluation.metrics import (
    bertscore,
    bleu,
    boundaries,
    cider,
    dtw,
    meteor,
    nli,
    nsp,
    rouge,
    safety,
    sbert,
)
from stepnote.evaluation.models import Models, Progress
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scores import Score, referenced


@dataclass(frozen=True)
class _Group:
    """Metrics that come out of one computation, which returns them in this order."""

    keys: Sequence[str]
    compute: Callable[..., Sequence[Score]]  # of the rows and, if it has a role, the models
    role: str | None = None
    undefined: str = "No video has two steps."  # why a value can be NaN


_NO_NOTE = "The predictions or the references have no safety note to divide by."
# The cheapest first, so that missing data or a missing library is reported before any long wait.
_GROUPS = (
    _Group([f"bleu{n}" for n in bleu.ORDERS], bleu.cumulative),
    _Group([f"bleu{n}_precision" for n in bleu.ORDERS], bleu.precisions),
    _Group(["meteor"], meteor.on_plain_words),
    _Group(["meteor_expstar"], meteor.on_treebank_tokens),
    _Group(["rouge_l"], rouge.rouge_l),
    _Group(
        ["cider", "cider_x100"],
        cider.cider,
        undefined="CIDEr weighs words by their rarity, so it needs two rows with words or more.",
    ),
    _Group(["safety_frequency"], safety.frequency),
    _Group(
        ["safety_agreement", "safety_precision", "safety_recall"],
        safety.agreement,
        undefined=_NO_NOTE,
    ),
    _Group(
        ["boundary_f1", *(f"boundary_f1_{iou}" for iou in boundaries.THRESHOLDS)],
        boundaries.boundaries,
    ),
    _Group(["sbert_minilm"], sbert.with_minilm, "sbert_minilm"),
    _Group(["sbert"], sbert.with_mpnet, "sbert"),
    _Group(["dtw_distance", "dtw_similarity"], dtw.dtw, "sbert"),
    _Group(["nsp_true", "nsp_shuffled", "nsp_delta"], nsp.nsp, "nsp"),
    _Group(
        ["bertscore", "bertscore_precision", "bertscore_recall"], bertscore.rescaled, "bertscore"
    ),
    _Group(["bertscore_expstar"], bertscore.raw, "bertscore_expstar"),
    _Group(["nli_contradiction"], nli.against_references, "nli"),
    _Group(["nli_next_entailment", "nli_next_contradiction"], nli.between_steps, "nli"),
)
METRICS = tuple(key for group in _GROUPS for key in group.keys)
_FAMILIES = ("bleu", "rouge", "safety", "boundary", "dtw", "nsp", "nli")
# These models come to gigabytes and to many minutes on a CPU, which nobody should get unasked.
_ON_REQUEST = {"nsp", "bertscore", "bertscore_expstar", "nli"}


@dataclass
class Report:
    scores: dict[str, Score] = field(default_factory=dict)
    not_computed: dict[str, str] = field(default_factory=dict)  # the cause and the remedy
    models: dict[str, str] = field(default_factory=dict)  # of each neural metric in `scores`
    warnings: list[str] = field(default_factory=list)


def score(
    rows: Sequence[Row],
    metrics: Sequence[str] | None = None,
    *,
    models: Mapping[str, str] | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Report:
    """A named metric that lacks its data, library or model raises; any other is only listed.

    `metrics` holds keys, families or "all". None is all but those that need a large model.
    `models` replaces the default model of any role.
    """
    named = [] if metrics is None else expand(metrics)
    everything = metrics is None or "all" in map(_letters, metrics)
    held_back = _ON_REQUEST - set(models or ()) if metrics is None else set()
    if not referenced(rows):
        raise InputError("No row has a reference, so there is nothing to score against.")
    found = Models(models or {}, progress)
    report = Report(warnings=_warnings(rows))
    for group in _GROUPS:
        keys = [key for key in group.keys if everything or key in named]
        if not keys:
            continue
        if group.role and group.role in held_back:
            cause = f"{found.names[group.role]} is large; name the metric in --metrics to use it."
            report.not_computed |= dict.fromkeys(keys, cause)
            continue
        try:
            results = dict(zip(group.keys, _computed(group, rows, found), strict=True))
        except StepnoteError as error:
            if set(keys) & set(named):
                raise type(error)(f"{', '.join(keys)} cannot be computed. {error}") from error
            report.not_computed |= dict.fromkeys(keys, str(error))
            continue
        for key in keys:
            if math.isnan(results[key].value):
                report.not_computed[key] = group.undefined
                continue
            report.scores[key] = results[key]
            if group.role:
                report.models[key] = found.names[group.role]
    return report


def expand(names: Sequence[str]) -> list[str]:
    """The keys that these names stand for. Case and punctuation are free: BLEU-4 is `bleu4`."""
    spelled = {_letters(key): [key] for key in METRICS}
    spelled["all"] = []
    spelled |= {name: [key for key in METRICS if key.startswith(name)] for name in _FAMILIES}
    if not names or (unknown := [name for name in names if _letters(name) not in spelled]):
        problem = f"There is no metric {unknown[0]!r}" if names else "No metric is named"
        raise InputError(f"{problem}; give all, or some of {', '.join(METRICS)}.")
    return [key for name in names for key in spelled[_letters(name)]]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _computed(group: _Group, rows: Sequence[Row], models: Models) -> Sequence[Score]:
    try:
        return group.compute(rows, models) if group.role else group.compute(rows)
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        raise ModelError(
            f"The library {library} is not installed; "
            'run `pip install ".[eval]"` in stepnote\'s folder.'
        ) from error


def _warnings(rows: Sequence[Row]) -> list[str]:
    letters = [sign for row in rows for text in row.references for sign in text if sign.isalpha()]
    if sum(map(str.isascii, letters)) >= len(letters) / 2:
        return []
    return [
        "The references are mostly not in Latin letters. These metrics split at spaces, and their "
        "stemmer, synonyms and default models are English, so their values mean little."
    ]
