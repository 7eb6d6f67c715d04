"""Chooses from which odds RET and REL count as yes.

A model that has learnt to rank may still put every answer on one side of even odds.
"""

from collections.abc import Sequence
from itertools import pairwise

from stepnote.settings.adapter import Thresholds
from stepnote.training.examining import Answers
from stepnote.training.scenes import Scene


def best(judged: Sequence[tuple[bool, float]], usual: float) -> float:
    """The threshold of highest balanced accuracy; of several, the nearest to the usual one."""
    due = [odds for label, odds in judged if label]
    spare = [odds for label, odds in judged if not label]

    def merit(threshold: float) -> tuple[int, float]:
        hits = sum(odds >= threshold for odds in due)
        rejections = sum(odds < threshold for odds in spare)
        return hits * len(spare) + rejections * len(due), -abs(threshold - usual)

    between = [round((low + high) / 2, 5) for low, high in pairwise(sorted({*due, *spare}))]
    return max([usual, *between], key=merit)


def chosen(scenes: Sequence[Scene], answers: Sequence[Answers]) -> Thresholds:
    steps = [(s.example, a["odds"]) for s, a in zip(scenes, answers, strict=True)]
    retrievals = [(example.needs_notes, odds[0]) for example, odds in steps]
    relevances = [
        (passage.is_relevant, own)
        for example, odds in steps
        for passage, own in zip(example.passages, odds[1:], strict=True)
    ]
    prompts = scenes[0].settings.prompts
    return Thresholds(
        retrieve=best(retrievals, prompts.retrieve.threshold),
        relevant=best(relevances, prompts.relevant.threshold),
    )


def applied(answers: Answers, thresholds: Thresholds) -> Answers:
    retrieval, *relevance = answers["odds"]
    return answers | {
        "retrieves": retrieval >= thresholds.retrieve,
        "relevant": [odds >= thresholds.relevant for odds in relevance],
    }
