"""Supervised fine-tuning of a new adapter."""

from collections import Counter
from typing import Any

from stepnote.settings.adapter import Card
from stepnote.training import decisions, examining
from stepnote.training.course import Course
from stepnote.training.fitting import Learner, processes
from stepnote.training.sequences import Exchange, exchanges


async def train(course: Course) -> Card | None:
    """Of several processes, only the first scores the adapter and returns its card."""
    recipe, plain = course.recipe, course.recipe.stage == "plain"
    course.on_progress("Preparing the sequences", 0, 1)
    sequences = await exchanges(
        course.training, course.embedder, plain=plain, limit=recipe.limit, seed=recipe.seed
    )
    if not course.workshop.is_trained:
        _fit(course, sequences)
    if not processes().is_main_process:
        return None
    scores: dict[str, Any] = {}
    if not plain:
        held_out = course.held_out
        scores["majority"] = examining.measure(
            held_out, examining.majority(course.training, held_out)
        )
        scores["prompted"] = await course.scores("prompted", None)
    return await course.finish(scores, Counter(sequence.kind for sequence in sequences))


def _fit(course: Course, sequences: list[Exchange]) -> None:
    learner = Learner(course.settings.expstar.model, course.recipe)
    encoder, workshop = learner.encoder, course.workshop
    if course.settings.tuning.checks and course.recipe.stage == "sft":
        items = list(zip(sequences, decisions.weighed(sequences), strict=True))
        learner.fit(
            items,
            lambda item: encoder.weighed(*item),
            workshop,
            course.on_progress,
            is_weighed=True,
        )
    else:
        learner.fit(sequences, encoder.sequence, workshop, course.on_progress)
    learner.release()
