"""Remembers recent frames' vectors: a step's principle and safety queries share their frames."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from stepnote.knowledge.image_text import ImageTextEncoder
from stepnote_services import metrics

_FRAMES = 4096  # 16 MB at 1,024 dimensions; enough for many steps side by side


class FrameCache:
    def __init__(self, encoder: ImageTextEncoder) -> None:
        self.name = encoder.name
        self._encoder = encoder
        self._vectors: OrderedDict[bytes, NDArray[np.float32]] = OrderedDict()
        self._turn = threading.Lock()

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encoder.texts(texts)

    def images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        keys = [hashlib.sha256(b"%d " % image.width + image.tobytes()).digest() for image in images]
        keyed = zip(keys, images, strict=True)
        with self._turn:
            new = {key: image for key, image in keyed if key not in self._vectors}
            if new:
                self._vectors.update(zip(new, self._encoder.images([*new.values()]), strict=True))
            metrics.FRAME_CACHE.labels("miss").inc(len(new))
            metrics.FRAME_CACHE.labels("hit").inc(len(keys) - len(new))
            vectors = np.stack([self._vectors[key] for key in keys])
            while len(self._vectors) > _FRAMES:
                self._vectors.popitem(last=False)
            return vectors
