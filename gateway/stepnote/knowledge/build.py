"""Builds a knowledge base from source files, and swaps it in only when it is finished."""

import hashlib
import os
import re
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from stepnote.errors import InputError, ModelError, StepnoteError
from stepnote.knowledge.base import TextEncoder
from stepnote.knowledge.index import INDEXES, Vectors, index_type_for
from stepnote.knowledge.manifest import (
    DATA_FOLDER_PATTERN,
    FORMAT_VERSION,
    MANIFEST_FILE,
    Manifest,
    read_manifest,
)
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.sources import read_sources
from stepnote.knowledge.store import PassageStore

_BATCH_SIZE = 128
_LOCK_FILE = ".build.lock"
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


def build(
    sources: Sequence[Path],
    folder: Path,
    encoder: TextEncoder,
    *,
    credit: str | None = None,
    on_progress: Callable[[int, int], None],
) -> int:
    """Build a base in `folder` and return its number of passages.

    Every source is read before the first call of `encoder.encode`. `credit` goes to passages that
    have none of their own. `on_progress` gets the number of passages encoded, and their total.
    """
    with _claimed(folder):
        data = folder / f"data-{secrets.token_hex(6)}"
        try:
            data.mkdir()
            manifest = _write_data(data, read_sources(sources, credit), encoder, on_progress)
            _publish(data, manifest)
        except (OSError, sqlite3.Error) as error:
            raise StepnoteError(
                f"The knowledge base {folder} could not be built ({error}); "
                "check that the disk has room, and try again."
            ) from error
        finally:
            _remove_unused_data(folder, data)
    return manifest.passages


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Hold `folder` against other builds. A folder made for a build that fails is removed."""
    lock = FileLock(folder / _LOCK_FILE, timeout=0)
    try:
        existed = folder.exists()
        if existed and not _is_base_or_empty(folder):
            raise InputError(
                f"{folder} exists and is not a knowledge base; choose a new or empty folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another build is writing to {folder}; wait for it to end.") from None
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written to ({error.strerror}); choose another folder."
        ) from error
    try:
        yield
    finally:
        lock.release()
        if not existed and not (folder / MANIFEST_FILE).exists():
            with suppress(OSError):
                (folder / _LOCK_FILE).unlink(missing_ok=True)
                folder.rmdir()


def _is_base_or_empty(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = {entry.name for entry in folder.iterdir()} - _LEFT_BY_FILE_MANAGERS - {_LOCK_FILE}
    # A first build that was killed leaves its data and no manifest.
    return MANIFEST_FILE in names or all(re.match(DATA_FOLDER_PATTERN, name) for name in names)


def _write_data(
    data: Path,
    passages: Iterator[Passage],
    encoder: TextEncoder,
    on_progress: Callable[[int, int], None],
) -> Manifest:
    store = PassageStore(data)
    total = store.write(passages)
    fingerprint = hashlib.sha256(encoder.name.encode())

    def encoded_batches() -> Iterator[Vectors]:
        done = 0
        on_progress(done, total)
        for batch in store.batches(_BATCH_SIZE):
            for passage in batch:
                fingerprint.update(passage.model_dump_json().encode())
            yield _encode(batch, encoder)
            done += len(batch)
            on_progress(done, total)

    index_type = index_type_for(total)
    INDEXES[index_type].write(data, encoded_batches())
    return Manifest(
        format_version=FORMAT_VERSION,
        encoder=encoder.name,
        fingerprint=fingerprint.hexdigest(),
        passages=total,
        index=index_type,
        data=data.name,
        file_sizes={file.name: file.stat().st_size for file in sorted(data.iterdir())},
    )


def _encode(passages: Sequence[Passage], encoder: TextEncoder) -> Vectors:
    # The title names the subject of a passage that says only "it".
    texts = [f"{passage.title}: {passage.text}" for passage in passages]
    vectors = np.ascontiguousarray(encoder.encode(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise ModelError(f"The encoder {encoder.name} gave unusable vectors; try another encoder.")
    return vectors


def _publish(data: Path, manifest: Manifest) -> None:
    """One rename switches bases; unlike a folder's, a file's rename is atomic on every system."""
    draft = data / MANIFEST_FILE
    draft.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    for path in data.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    draft.replace(data.parent / MANIFEST_FILE)


def _remove_unused_data(folder: Path, attempt: Path) -> None:
    try:
        current = read_manifest(folder).data
    except InputError:
        unused = [attempt]  # The rest may belong to a base in a newer format.
    else:
        unused = [
            entry
            for entry in folder.iterdir()
            if re.match(DATA_FOLDER_PATTERN, entry.name) and entry.name != current
        ]
    for entry in unused:
        # Windows keeps a file that a search has open; the next build removes it.
        shutil.rmtree(entry, ignore_errors=True)
