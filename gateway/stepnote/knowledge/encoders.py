"""The encoders of texts and frames. Each loads its model on first use."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from stepnote import hub
from stepnote.devices import best_device


class SentenceEncoder:
    def __init__(self, name: str, locate: Callable[[str], Path]) -> None:
        self.name = name
        self._locate = locate
        self._turn = threading.Lock()  # Its tokenizer is not thread-safe.

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._turn, hub.reporting_failure(self.name):
            at_once = 256 if self._model.device.type == "cuda" else 32
            found = self._model.encode(list(texts), batch_size=at_once, show_progress_bar=False)
        vectors = np.asarray(found, np.float32)
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
        return vectors

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(str(self._locate(self.name)), device=best_device())
        return model.half() if model.device.type == "cuda" else model


class FrameEncoder:
    """The vision half of SigLIP or CLIP."""

    def __init__(self, name: str, locate: Callable[[str], Path]) -> None:
        self.name = name
        self._locate = locate

    def encode(self, images: Sequence[Image]) -> NDArray[np.float32]:
        import torch

        processor, model = self._parts
        pixels = processor(images=list(images), return_tensors="pt")["pixel_values"]
        with torch.inference_mode():
            vectors = model(pixel_values=pixels.to(model.device)).pooler_output
        return np.asarray(torch.nn.functional.normalize(vectors).cpu(), np.float32)

    def release(self) -> bool:
        """Drop the model, and say whether it was loaded. It loads again if it is needed."""
        return vars(self).pop("_parts", None) is not None

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import torch
        import transformers

        library: Any = transformers
        folder = self._locate(self.name)
        config = library.AutoConfig.from_pretrained(folder).vision_config
        model = library.AutoModel.from_pretrained(folder, config=config, dtype=torch.float32)
        return library.AutoImageProcessor.from_pretrained(folder), model.to(best_device()).eval()
