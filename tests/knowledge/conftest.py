import re
import zlib

import numpy as np
import pytest

from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.build import build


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
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="session")
def make_encoder():
    return WordEncoder


@pytest.fixture
def encoder():
    return WordEncoder()


@pytest.fixture(scope="session")
def passages_of(tmp_path_factory):
    """Build a base from one file and return what it holds, in the file's order."""

    class Indifferent:
        name = "indifferent"

        def encode(self, texts):
            return np.ones((len(texts), 1), dtype=np.float32)

    def passages(name, content, **options):
        folder = tmp_path_factory.mktemp("source")
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        build([folder / name], folder / "kb", Indifferent(), on_progress=lambda *_: None, **options)
        base = KnowledgeBase.open(folder / "kb")
        return [hit.passage for hit in base.search(np.ones(1, dtype=np.float32), len(base))]

    return passages
