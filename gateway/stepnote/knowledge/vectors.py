"""A `.npy` file of half-precision vectors, written by appending and read by row."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Rows = NDArray[np.int64]
RowMask = NDArray[np.bool_]

_STORED = np.dtype("<f2")
_BLOCK_ROWS = 16_384


class VectorFile:
    """Holds its file open, so it outlives the file's removal. Safe to share between threads.

    Rows are read and not mapped: mapped pages would count as the process's memory, and a page
    that a network disk fails to give would kill it.
    """

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._count, self.dimensions = _read_shape(self._file)
        self._start = self._file.tell()
        self._row_bytes = self.dimensions * _STORED.itemsize
        self._seeking = threading.Lock()

    def __len__(self) -> int:
        return self._count

    def take(self, rows: Rows) -> Vectors:
        return self._decode(b"".join(self._read(row, 1) for row in rows.tolist()), len(rows))

    def blocks(self) -> Iterator[Vectors]:
        for first in range(0, self._count, _BLOCK_ROWS):
            count = min(_BLOCK_ROWS, self._count - first)
            yield self._decode(self._read(first, count), count)

    def read_all(self) -> Vectors:
        vectors = np.empty((self._count, self.dimensions), np.float32)
        for number, block in enumerate(self.blocks()):
            vectors[number * _BLOCK_ROWS :][: len(block)] = block
        return vectors

    def _read(self, first: int, count: int) -> bytes:
        offset, size = self._start + first * self._row_bytes, count * self._row_bytes
        if sys.platform == "win32":
            with self._seeking:
                self._file.seek(offset)
                return self._file.read(size)
        else:
            return os.pread(self._file.fileno(), size, offset)

    def _decode(self, stored: bytes, count: int) -> Vectors:
        return np.frombuffer(stored, _STORED).reshape(count, self.dimensions).astype(np.float32)


class VectorWriter:
    """Fills a file with `total` rows, carrying on from those that an earlier writer left."""

    def __init__(self, path: Path, total: int) -> None:
        self._path = path
        self._total = total
        self.written = 0
        self.dimensions: int | None = None
        try:
            with path.open("rb+") as file:
                _, self.dimensions = _read_shape(file)
                start, row_bytes = file.tell(), self.dimensions * _STORED.itemsize
                self.written = (path.stat().st_size - start) // row_bytes
                file.truncate(start + self.written * row_bytes)  # A kill can cut a row short.
        except (FileNotFoundError, ValueError):
            path.unlink(missing_ok=True)

    def append(self, vectors: Vectors) -> None:
        with self._path.open("ab") as file:
            if self.dimensions is None:
                self.dimensions = vectors.shape[1]
                shape = (self._total, self.dimensions)
                header = {"descr": _STORED.str, "fortran_order": False, "shape": shape}
                npy.write_array_header_1_0(file, header)
            file.write(vectors.astype(_STORED).tobytes())
            file.flush()
            os.fsync(file.fileno())
        self.written += len(vectors)


def _read_shape(file: BinaryIO) -> tuple[int, int]:
    npy.read_magic(file)
    (count, dimensions), _, stored = npy.read_array_header_1_0(file)
    if stored != _STORED:
        raise ValueError(f"the vectors are {stored}")
    return count, dimensions
