"""Encoders that put texts and images in one space, as the image index needs."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from stepnote import hub
from stepnote.devices import has_cuda
from stepnote.knowledge.towers import OPEN_CLIP_PREFIX, OpenClipTowers, Towers, TransformersTowers

_TEXTS_AT_ONCE = 128
_IMAGES_AT_ONCE = 16


class ImageTextEncoder(Protocol):
    @property
    def name(self) -> str:
        """Vectors are comparable only when they come from encoders of the same name."""

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit vector a text."""

    def images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        """Return one unit vector an image."""


def load_image_text_encoder(name: str) -> ImageTextEncoder:
    """Return the encoder of this name. Its model is loaded by the first call.

    `name` is `open_clip:ARCH/TAG`, `open_clip:local-dir:FOLDER`, or a Hugging Face name or folder.
    """
    return _Encoder(name)


class _Encoder:
    """Calls take turns: a model must load only once, and its tokenizer is not thread-safe."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._turn = threading.Lock()

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encode(lambda batch: self._towers.texts(batch), texts, _TEXTS_AT_ONCE)

    def images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        coloured = [image.convert("RGB") for image in images]
        return self._encode(lambda batch: self._towers.images(batch), coloured, _IMAGES_AT_ONCE)

    def _encode(
        self, tower: Callable[[list[Any]], Any], items: Sequence[Any], at_once: int
    ) -> NDArray[np.float32]:
        if not items:
            return np.empty((0, 0), np.float32)
        with self._turn, hub.reporting_failure(self.name):
            import torch

            with torch.inference_mode():
                starts = range(0, len(items), at_once)
                vectors = torch.cat([tower(list(items[at : at + at_once])) for at in starts])
            return np.asarray(torch.nn.functional.normalize(vectors.float()).cpu(), np.float32)

    @cached_property
    def _towers(self) -> Towers:
        import torch

        kind = OpenClipTowers if self.name.startswith(OPEN_CLIP_PREFIX) else TransformersTowers
        return kind(self.name, *(("cuda", torch.float16) if has_cuda() else ("cpu", torch.float32)))
