"""The models that the neural metrics use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stepnote import hub
from stepnote.devices import has_cuda
from stepnote.errors import InputError, ModelError

DEFAULTS = {
    "sbert": "sentence-transformers/all-mpnet-base-v2",
    "sbert_minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "bertscore": "FacebookAI/roberta-large",
    "bertscore_expstar": "microsoft/deberta-large-mnli",
    "nli": "FacebookAI/roberta-large-mnli",
    "nsp": "google-bert/bert-base-uncased",
}
_CHUNK = 128

Progress = Callable[[str, float, float], None]
_Item = TypeVar("_Item")


class Models:
    """Finds each role's model, and remembers the embeddings that several metrics share."""

    def __init__(self, chosen: Mapping[str, str], progress: Progress) -> None:
        if unknown := sorted(chosen.keys() - DEFAULTS.keys()):
            raise InputError(
                f"No model has the role {unknown[0]!r}; choose from {', '.join(DEFAULTS)}."
            )
        self.names = DEFAULTS | dict(chosen)
        self._progress = progress
        self._vectors: dict[str, dict[str, NDArray[np.float64]]] = {}

    def chunks(self, role: str, items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
        for start in range(0, len(items), _CHUNK):
            self._progress(f"Scoring with {self.names[role]}", start, len(items))
            yield items[start : start + _CHUNK]

    def vectors(self, role: str, texts: Sequence[str]) -> dict[str, NDArray[np.float64]]:
        """A unit vector for each text, and zeros for the empty one, which resembles nothing."""
        from stepnote.knowledge.encoders import SentenceEncoder

        known = self._vectors.setdefault(role, {})
        if new := sorted(set(texts) - known.keys() - {""}, key=lambda text: (len(text), text)):
            folder = hub.fetch(self.names[role])  # first, so that a missing model fails at once
            encoder = SentenceEncoder(self.names[role], lambda _: folder)
            for chunk in self.chunks(role, new):
                known.update(zip(chunk, encoder.encode(chunk).astype(float), strict=True))
            known[""] = np.zeros_like(known[new[0]])
        return known

    def load(self, role: str, kind: str, **config: int) -> tuple[Any, Any]:
        """The tokenizer and the model, loaded as one of transformers' `AutoModel` classes."""
        folder = hub.fetch(self.names[role])
        import torch
        import transformers

        with hub.reporting_failure(self.names[role]):
            model, loading = getattr(transformers, kind).from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True, **config
            )
            # BERTScore asks RoBERTa's tokenizer for a leading space in a way that is now ignored.
            spaced = role.startswith("bertscore") and model.config.model_type == "roberta"
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, model_max_length=512, **({"add_prefix_space": True} if spaced else {})
            )
        # transformers fills what is missing with random numbers, and only warns.
        if any(not name.startswith("pooler.") for name in loading["missing_keys"]):
            raise ModelError(
                f"{self.names[role]} lacks weights that {role} needs; "
                f"choose a model trained for it, such as {DEFAULTS[role]}."
            )
        return tokenizer, model.to("cuda" if has_cuda() else "cpu").eval()
