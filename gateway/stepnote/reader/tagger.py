"""Runs a reader, which loads on first use."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepnote import hub
from stepnote.reader.card import name_of, read_card
from stepnote.reader.tags import COLUMNS


class Tagger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._turn = threading.Lock()  # Its tokenizer is not thread-safe.

    @cached_property
    def name(self) -> str:
        return name_of(self._folder)

    @property
    def base_model(self) -> str:
        return read_card(self._folder).base_model

    def tag(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The rows of `Tags`, for up to `MOST_WORDS`."""
        import torch

        with self._turn, hub.reporting_failure(self.name), torch.inference_mode():
            logits = self._network([words])
            odds = torch.cat([logits[:, own].softmax(1) for own in COLUMNS.values()], 1)
        return np.asarray(odds.cpu(), np.float32)

    @cached_property
    def _network(self) -> Any:
        from stepnote.reader.network import Network

        network = Network(read_card(self._folder))
        network.load(self._folder)
        return network.eval()
