"""Passages in SQLite. A passage's row number is also that of its vector."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from stepnote.knowledge.passage import Passage

_FILE = "passages.sqlite"
_FIELDS = ("id", "title", "text", "url", "credit", "kind", "keywords")
_SELECT = f"SELECT {', '.join(_FIELDS)} FROM passages"
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE passages (
    row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL, text TEXT NOT NULL,
    url TEXT, credit TEXT, kind TEXT, keywords TEXT NOT NULL
);
CREATE INDEX passages_by_kind ON passages (kind) WHERE kind IS NOT NULL;
"""


class PassageStore:
    """Each call has its own connection, so threads share nothing and no file stays open."""

    def __init__(self, data: Path) -> None:
        self._path = data.absolute() / _FILE

    def write(self, passages: Iterable[Passage]) -> int:
        """Store the passages and return how many. Exact repeats are left out."""
        count = 0
        with closing(sqlite3.connect(self._path)) as database:
            database.executescript(_SCHEMA)
            for passage in passages:
                count += _insert(database, count, passage)
            database.commit()
        return count

    def count(self) -> int:
        with self._reading() as database:
            return int(database.execute("SELECT max(row) + 1 FROM passages").fetchone()[0] or 0)

    def fetch(self, rows: Sequence[int]) -> list[Passage]:
        with self._reading() as database:
            return [
                _passage(found)
                for row in rows
                for found in database.execute(f"{_SELECT} WHERE row = ?", (row,))
            ]

    def rows_for(self, kind: str) -> NDArray[np.bool_]:
        """Mark the rows whose passage has this kind or none."""
        allowed = np.ones(self.count(), dtype=np.bool_)
        with self._reading() as database:
            others = database.execute("SELECT row FROM passages WHERE kind != ?", (kind,))
            allowed[np.fromiter((row for (row,) in others), dtype=np.int64)] = False
        return allowed

    def _reading(self) -> closing[sqlite3.Connection]:
        # Immutable: no locks and no journal, so a base works from a read-only disk.
        address = f"file:{quote(bytes(self._path), safe='')}?mode=ro&immutable=1"
        return closing(sqlite3.connect(address, uri=True))

    def batches(self, size: int) -> Iterator[list[Passage]]:
        for start in range(0, self.count(), size):
            yield self.fetch(range(start, start + size))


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
