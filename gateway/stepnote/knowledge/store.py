"""Passages in SQLite. A passage's row number is also that of its vector."""

import hashlib
import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from stepnote.knowledge.passage import Passage
from stepnote.knowledge.vectors import RowMask

_FILE = "passages.sqlite"
_FIELDS = ("id", "title", "text", "url", "credit", "kind", "keywords")
_SELECT = f"SELECT {', '.join(_FIELDS)} FROM passages"
_SCHEMA = """
PRAGMA cache_size = -131072;
CREATE TABLE IF NOT EXISTS passages (
    row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL, text TEXT NOT NULL,
    url TEXT, credit TEXT, kind TEXT, keywords TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_kind ON passages (kind) WHERE kind IS NOT NULL;
"""


class PassageWriter:
    """Adds to a store, and to what an interrupted writer had saved."""

    def __init__(self, data: Path) -> None:
        self._database = sqlite3.connect(data / _FILE)
        self._database.executescript(_SCHEMA)
        self.count = _count(self._database)

    def add(self, passage: Passage) -> None:
        """An exact repeat is left out, so a source may be read again from its start."""
        self.count += _insert(self._database, self.count, passage)

    def save(self) -> None:
        self._database.commit()

    def close(self) -> None:
        self._database.close()


class PassageStore:
    """Holds its file open, so it outlives the file's removal. Safe to share between threads."""

    def __init__(self, data: Path) -> None:
        # Immutable: no locks and no journal, so a base works from a read-only disk.
        address = f"file:{quote(bytes(data.absolute() / _FILE), safe='')}?mode=ro&immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self.close = weakref.finalize(self, self._database.close)
        self._turn = threading.Lock()

    def count(self) -> int:
        with self._turn:
            return _count(self._database)

    def fetch(self, rows: Iterable[int]) -> list[Passage]:
        with self._turn:
            return [
                _passage(found)
                for row in rows
                for found in self._database.execute(f"{_SELECT} WHERE row = ?", (row,))
            ]

    def rows_for(self, kind: str) -> RowMask | None:
        """Mark the rows whose passage has this kind or none; None if every one has."""
        allowed = np.ones(self.count(), dtype=np.bool_)
        with self._turn:
            others = self._database.execute("SELECT row FROM passages WHERE kind != ?", (kind,))
            allowed[np.fromiter((row for (row,) in others), dtype=np.int64)] = False
        return None if allowed.all() else allowed

    def digest(self) -> str:
        digest = hashlib.sha256()
        with self._turn:
            for values in self._database.execute(f"{_SELECT} ORDER BY row"):
                digest.update(json.dumps(values).encode())
        return digest.hexdigest()


def _count(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT max(row) + 1 FROM passages").fetchone()[0] or 0)


def _insert(database: sqlite3.Connection, row: int, passage: Passage) -> bool:
    holder = database.execute(f"{_SELECT} WHERE id = ?", (passage.id,)).fetchone()
    if holder is None:
        values = passage.model_dump() | {"keywords": json.dumps(passage.keywords)}
        database.execute(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (row, *(values[field] for field in _FIELDS)),
        )
        return True
    if _passage(holder) == passage:
        return False
    # Two files may each number their entries from 1.
    digest = hashlib.sha256(passage.model_dump_json().encode()).hexdigest()[:8]
    return _insert(database, row, passage.model_copy(update={"id": f"{passage.id}~{digest}"}))


def _passage(values: Sequence[str]) -> Passage:
    fields = dict(zip(_FIELDS, values, strict=True))
    return Passage.model_validate(fields | {"keywords": json.loads(fields["keywords"])})
