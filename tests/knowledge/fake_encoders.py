import re
import zlib

import numpy as np


def unit(vectors):
    vectors = np.asarray(vectors, dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class WordEncoder:
    """Texts that share words get similar vectors."""

    def __init__(self, name="words"):
        self.name = name
        self.texts = []

    def encode(self, texts):
        self.texts += texts
        vectors = np.full((len(texts), 64), 0.001, dtype=np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                vector[zlib.crc32(word.encode()) % 64] += 1
        return unit(vectors)


class ColourEncoder:
    """A text is as red, green and blue as it says, and an image as its first pixel is."""

    def __init__(self, name="colours"):
        self.name = name
        self.seen = []

    def texts(self, texts):
        self.seen += texts
        colours = ("red", "green", "blue")
        return unit([[*map(text.lower().count, colours), 0.01] for text in texts])

    def images(self, images):
        return unit([[*image.getpixel((0, 0)), 0] for image in images])


class ScatteringEncoder:
    """Each text has a random vector of its own."""

    name = "scattering"

    def __init__(self, width=32):
        self._width = width

    def encode(self, texts):
        seeds = (zlib.crc32(text.encode()) for text in texts)
        return unit([np.random.default_rng(seed).normal(size=self._width) for seed in seeds])
