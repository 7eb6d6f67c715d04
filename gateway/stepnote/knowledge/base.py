"""A built knowledge base, opened for searching."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from stepnote.errors import InputError
from stepnote.knowledge.index import INDEXES, Index, RowMask
from stepnote.knowledge.manifest import Manifest, damaged, read_manifest
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.store import PassageStore


class TextEncoder(Protocol):
    @property
    def name(self) -> str:
        """Vectors are comparable only when they come from encoders of the same name."""

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit vector a text."""


class KnowledgeBase:
    """Passages and their vectors. Safe to search from several threads."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.encoder_name = manifest.encoder
        self.image_encoder_name: str | None = None
        self.fingerprint = manifest.fingerprint
        self.folder = folder
        self._manifest = manifest
        self._data = folder.absolute() / manifest.data
        self._store = PassageStore(self._data)
        self._loading = threading.Lock()
        self._index: Index | None = None
        self._rows_by_kind: dict[str, RowMask] = {}

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Check the base in `folder`. Its vectors are loaded by the first search."""
        base = cls(folder, read_manifest(folder))
        base._check_files()
        return base

    def __len__(self) -> int:
        return self._manifest.passages

    def load(self) -> None:
        """Load the indexes now, so that the first search is as quick as the rest."""
        with self._reporting_damage():
            self._load(None)

    def search(self, vector: NDArray[np.float32], k: int, kind: str | None = None) -> list[Hit]:
        """Return the `k` nearest passages, best first; with a `kind`, of that kind or of none."""
        if k < 1:
            return []
        query = np.ascontiguousarray(vector, dtype=np.float32).ravel()
        with self._reporting_damage():
            index, allowed = self._load(kind)
            if len(query) != index.dimensions:
                raise InputError(
                    f"The knowledge base {self.folder} was built with another encoder "
                    f"({self.encoder_name}); build it again with `stepnote kb build`."
                )
            nearest = index.nearest(query, min(k, len(self)), allowed)
            passages = self._store.fetch([row for row, _ in nearest])
            return [Hit(found, score) for found, (_, score) in zip(passages, nearest, strict=True)]

    def _load(self, kind: str | None) -> tuple[Index, RowMask | None]:
        with self._loading:
            if self._index is None:
                self._index = INDEXES[self._manifest.index](self._data)
            if kind is None:
                return self._index, None
            if kind not in self._rows_by_kind:
                self._rows_by_kind[kind] = self._store.rows_for(kind)
            return self._index, self._rows_by_kind[kind]

    def _check_files(self) -> None:
        with self._reporting_damage():
            sizes = self._manifest.file_sizes
            whole = all((self._data / name).stat().st_size == sizes[name] for name in sizes)
            if not whole or self._store.count() != len(self):
                raise damaged(self.folder)

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        # FAISS reports a bad file as a RuntimeError.
        except (OSError, EOFError, ValueError, RuntimeError, sqlite3.Error) as error:
            if read_manifest(self.folder).data != self._manifest.data:
                raise InputError(
                    f"The knowledge base {self.folder} was rebuilt while in use; "
                    "run the command again."
                ) from error
            raise damaged(self.folder) from error
