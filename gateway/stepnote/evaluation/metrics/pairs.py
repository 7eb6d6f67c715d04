"""Runs a classifier of sentence pairs, for NLI and NSP."""

from collections.abc import Iterable
from itertools import chain

from stepnote import hub
from stepnote.evaluation.models import Models

Pair = tuple[str, str]
_BATCH = 16


class PairClassifier:
    def __init__(self, models: Models, role: str, kind: str, *, max_tokens: int) -> None:
        self._models, self._role, self._max_tokens = models, role, max_tokens
        self._tokenizer, self._model = models.load(role, kind)

    @property
    def labels(self) -> dict[str, int]:
        return {name.lower(): int(n) for n, name in self._model.config.id2label.items()}

    def classify(self, groups: Iterable[Iterable[Pair]]) -> dict[Pair, list[float]]:
        """Each label's probability for every pair that has both its texts."""
        import torch

        whole = {pair for pair in chain.from_iterable(groups) if all(pair)}
        pairs = sorted(whole, key=lambda pair: (len("".join(pair)), pair))  # for less padding
        found: list[list[float]] = []
        with hub.reporting_failure(self._models.names[self._role]), torch.inference_mode():
            for chunk in self._models.chunks(self._role, pairs):
                for start in range(0, len(chunk), _BATCH):
                    tokens = self._tokenizer(
                        *map(list, zip(*chunk[start : start + _BATCH], strict=True)),
                        padding=True,
                        truncation=True,
                        max_length=self._max_tokens,
                        return_tensors="pt",
                    )
                    logits = self._model(**tokens.to(self._model.device)).logits
                    found += logits.double().softmax(dim=-1).tolist()
        return dict(zip(pairs, found, strict=True))
