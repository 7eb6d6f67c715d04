"""What an in-process chat model needs of the library that runs it."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from stepnote.backends.worker import Checkpoint
from stepnote.pipeline.ports import Floats


class Engine(Protocol):
    def next_logits(
        self, tokens: Sequence[int], pictures: Mapping[str, Any], checkpoint: Checkpoint
    ) -> Floats:
        """Score the token after `tokens`, reading only what follows a prefix seen before.

        `pictures` holds the processor's tensors for the prompt's images, or nothing.
        """


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
