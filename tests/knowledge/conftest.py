import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.build import build
from tests.knowledge.fake_encoders import WordEncoder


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


@pytest.fixture
def make_base(tmp_path, encoder):
    def make(name, entries, **options):
        source = tmp_path / f"{name}.jsonl"
        source.write_text("\n".join(map(json.dumps, entries)), encoding="utf-8")
        build([source], tmp_path / name, encoder, on_progress=lambda *_: None, **options)
        return KnowledgeBase.open(tmp_path / name)

    return make


@pytest.fixture(scope="session")
def run_python():
    """A process of its own: this one may hold torch, which FAISS must not meet."""

    def run(code, *arguments):
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, cwd=Path(__file__).parents[2]
        )

    return run
