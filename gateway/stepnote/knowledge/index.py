"""Exact nearest-neighbour search over unit vectors, with NumPy or FAISS."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from stepnote.knowledge.manifest import IndexType

# FAISS crashes beside torch on macOS, so it is imported only for a base larger than this.
MAX_NUMPY_PASSAGES = 100_000

Vectors = NDArray[np.float32]
RowMask = NDArray[np.bool_]


class Index(Protocol):
    dimensions: int

    def __init__(self, data: Path) -> None: ...

    @staticmethod
    def write(data: Path, batches: Iterable[Vectors]) -> None: ...

    def nearest(self, vector: Vectors, k: int, allowed: RowMask | None) -> list[tuple[int, float]]:
        """Return up to `k` allowed rows with their scores, best first."""


class _NumpyIndex:
    _FILE = "vectors.npy"

    def __init__(self, data: Path) -> None:
        self._vectors: Vectors = np.load(data / self._FILE, allow_pickle=False)
        _, self.dimensions = self._vectors.shape

    @staticmethod
    def write(data: Path, batches: Iterable[Vectors]) -> None:
        np.save(data / _NumpyIndex._FILE, np.concatenate(list(batches)))

    def nearest(self, vector: Vectors, k: int, allowed: RowMask | None) -> list[tuple[int, float]]:
        scores = self._vectors @ vector
        ranked = np.argsort(-scores, kind="stable")
        if allowed is not None:
            ranked = ranked[allowed[ranked]]
        return [(int(row), float(scores[row])) for row in ranked[:k]]


def _faiss() -> Any:
    """The module, untyped: its stubs lack some classes and misdescribe others."""
    import faiss

    return faiss


class _FaissIndex:
    # Python opens the file, because FAISS cannot open every Unicode path on Windows.
    _FILE = "vectors.faiss"

    def __init__(self, data: Path) -> None:
        faiss = _faiss()
        with (data / self._FILE).open("rb") as file:
            self._index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
        self.dimensions = int(self._index.d)

    @staticmethod
    def write(data: Path, batches: Iterable[Vectors]) -> None:
        faiss = _faiss()
        index = None
        for batch in batches:
            if index is None:
                index = faiss.IndexFlatIP(batch.shape[1])
            index.add(batch)
        assert index is not None
        with (data / _FaissIndex._FILE).open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))

    def nearest(self, vector: Vectors, k: int, allowed: RowMask | None) -> list[tuple[int, float]]:
        faiss = _faiss()
        parameters = faiss.SearchParameters()
        if allowed is not None:
            # FAISS keeps bare pointers, so these two names hold their objects through the search.
            bitmap = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(bitmap)
            parameters.sel = selector
        scores, rows = self._index.search(vector[np.newaxis], k, params=parameters)
        found = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return [(row, score) for row, score in found if row >= 0]  # -1 pads a short result


INDEXES: dict[IndexType, type[Index]] = {"numpy": _NumpyIndex, "faiss": _FaissIndex}


def index_type_for(passages: int) -> IndexType:
    return "numpy" if passages <= MAX_NUMPY_PASSAGES else "faiss"
