"""Keeps the vectors of shipped texts in the cache folder, since every run needs them."""

import hashlib
import json
import uuid
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from stepnote import hub
from stepnote.knowledge.base import TextEncoder
from stepnote.pipeline.ports import Floats
from stepnote.settings import cache_folder


def kept_vectors(encoder: TextEncoder, texts: Sequence[str]) -> Floats:
    """A cache that is damaged, full or read-only costs only time."""
    key = hashlib.sha256(json.dumps([encoder.name, hub.revision(encoder.name), *texts]).encode())
    path = cache_folder() / "vectors" / f"{key.hexdigest()[:16]}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path), np.float32)
    vectors = encoder.encode(texts)
    partial = path.with_name(f"{uuid.uuid4().hex}.npy")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            np.save(partial, vectors)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return vectors
