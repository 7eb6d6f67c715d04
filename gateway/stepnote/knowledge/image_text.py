"""Encoders that put texts and images in one space, as the image index needs."""

import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from stepnote import hub


class ImageTextEncoder(Protocol):
    @property
    def name(self) -> str:
        """Vectors are comparable only when they come from encoders of the same name."""

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit vector a text."""

    def images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        """Return one unit vector an image."""


def load_image_text_encoder(name: str) -> ImageTextEncoder:
    """Return the encoder of this name. Its model is loaded by the first call."""
    return _Encoder(name)


class _Encoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._turn = threading.Lock()
        self._parts: Any = None

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encode("text", text=list(texts), padding="max_length", truncation=True)

    def images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        return self._encode("image", images=list(images))

    def _encode(self, tower: str, **inputs: Any) -> NDArray[np.float32]:
        import torch
        import transformers

        library: Any = transformers
        with self._turn, torch.inference_mode():
            if self._parts is None:
                kinds = library.AutoProcessor, library.AutoModel
                self._parts = [kind.from_pretrained(hub.fetch(self.name)) for kind in kinds]
            processor, model = self._parts
            run = getattr(model, f"get_{tower}_features")
            vectors = run(**processor(**inputs, return_tensors="pt")).pooler_output
        return np.asarray(torch.nn.functional.normalize(vectors), np.float32)
