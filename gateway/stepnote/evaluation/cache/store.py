"""Values by the hash of their inputs, in one SQLite file that any number of runs can share."""

import ast
import hashlib
import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from PIL.Image import Image

from stepnote.errors import InputError


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.calls: Counter[str] = Counter()  # of models: "cached" and "made"
        self._path = folder / "calls.sqlite"
        self._turn = threading.Lock()
        with self._using():
            folder.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait for another process that is turning WAL on.
            with FileLock(folder / "opening.lock"):
                self._database = sqlite3.connect(
                    self._path, timeout=60, isolation_level=None, check_same_thread=False
                )
                self._database.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, value BLOB NOT NULL);"
                )

    def get(self, key: str) -> bytes | None:
        with self._using():
            row = self._database.execute("SELECT value FROM kept WHERE key = ?", [key]).fetchone()
        return None if row is None else bytes(row[0])

    def put(self, key: str, value: bytes) -> None:
        with self._using():
            self._database.execute("INSERT OR REPLACE INTO kept VALUES (?, ?)", [key, value])

    def hash_of(self, path: Path) -> str:
        """Of a file's content, which is read again only when the file has changed."""
        status = path.stat()
        key = key_of(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (known := self.get(key)) is None:
            with path.open("rb") as file:
                self.put(key, known := hashlib.file_digest(file, "sha256").digest())
        return known.hex()

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except (sqlite3.Error, OSError) as error:
            raise CacheError(
                f"The cache {self._path} cannot be used ({error}); check the disk's space and "
                "rights, delete the file, or set STEPNOTE_CACHE to another folder."
            ) from error


class CacheError(InputError):
    """No video is to blame, so it ends the run."""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_content).encode()).hexdigest()


def _content(value: object) -> object:
    if isinstance(value, Image):
        return [value.mode, value.size, hashlib.sha256(value.tobytes()).hexdigest()]
    return vars(value)


@cache
def code_of(package: str, *modules: str) -> str:
    """Identifies the code that shapes a result, whatever its comments and layout."""
    sources = ((files(package) / f"{name}.py").read_text(encoding="utf-8") for name in modules)
    return key_of([ast.unparse(ast.parse(source)) for source in sources])
