"""The decisions in a sequence, and what each counts for.

A decision is one token among a hundred that are mostly copied. In a loss that is even over
tokens, a small model learns the copying, and always gives the commoner answer.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stepnote.training.sequences import Exchange

# At a few times less, a small model no longer learns the form of its notes.
OTHER_TOKEN = 0.25

_TAGS = ("\n<Principle>\n", "\n<Safety>\n")


@dataclass(frozen=True)
class Decision:
    """It falls on the first token in which its sequence parts from `otherwise`."""

    otherwise: Exchange
    weight: float


def weighed(exchanges: Sequence[Exchange]) -> list[list[Decision]]:
    """On average a decision weighs 1. The two answers to a question weigh the same in all."""
    forks = [list(_forks(exchange)) for exchange in exchanges]
    asked = Counter(question for own in forks for question, _, _ in own)
    given = Counter((question, answer) for own in forks for question, answer, _ in own)
    return [
        [Decision(other, asked[q] / (2 * given[q, answer])) for q, answer, other in own]
        for own in forks
    ]


def _forks(exchange: Exchange) -> Iterator[tuple[str, bool, Exchange]]:
    """Each question that it teaches, its answer, and the sequence with the other answer."""
    prompts, kind = exchange.scene.settings.prompts, exchange.kind
    if exchange.teaches_procedure:
        retrieves = kind != "no_retrieval"
        reply = prompts.retrieve.no if retrieves else prompts.retrieve.yes
        yield "retrieve", retrieves, Exchange(kind, exchange.scene, prompts.retrieve, reply)
    if kind in ("relevant", "irrelevant"):
        reply = prompts.relevant.no if kind == "relevant" else prompts.relevant.yes
        yield "relevant", kind == "relevant", replace(exchange, reply=reply)
    for tag, other in (_TAGS, _TAGS[::-1]):
        if exchange.reply.startswith(prompts.relevant.yes + tag):
            yield "section", tag == _TAGS[0], replace(exchange, reply=prompts.relevant.yes + other)
