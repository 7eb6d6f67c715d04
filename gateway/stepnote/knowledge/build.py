"""Builds a knowledge base in stages that each resume, and swaps it in only when it is finished."""

import hashlib
import json
import logging
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

from stepnote.errors import InputError, ModelError, StepnoteError
from stepnote.knowledge.base import TextEncoder
from stepnote.knowledge.draft import Draft, claimed
from stepnote.knowledge.image_text import ImageTextEncoder
from stepnote.knowledge.index import index_type_for, write_codes
from stepnote.knowledge.manifest import (
    FORMAT_VERSION,
    IMAGE_VECTORS,
    TEXT_VECTORS,
    IndexEntry,
    Manifest,
)
from stepnote.knowledge.sources import read_sources
from stepnote.knowledge.store import PassageStore, PassageWriter
from stepnote.knowledge.vectors import Vectors, VectorWriter

READING = "Reading"
_LARGE_SOURCE_BYTES = 20_000_000
_READ_BETWEEN_REPORTS = 1000
_READ_BETWEEN_SAVES = 20_000
_ENCODED_BETWEEN_REPORTS = 256
_ENCODED_BETWEEN_SAVES = 2048

# Gets a stage, its number of passages done, and their total, which is 0 until all are read.
OnProgress = Callable[[str, int, int], None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Encoding:
    label: str
    file: str
    encoder: str
    encode: Callable[[Sequence[str]], Vectors]


def build(
    sources: Sequence[Path],
    folder: Path,
    encoder: TextEncoder,
    *,
    image_text: ImageTextEncoder | None = None,
    credit: str | None = None,
    on_progress: OnProgress,
) -> int:
    """Build a base in `folder` and return its number of passages.

    Every source is read before an encoder's first call. `image_text` adds an image index, and
    `credit` goes to passages that have none. The same call carries on from one that stopped.
    """
    text = _Encoding("text", TEXT_VECTORS, encoder.name, encoder.encode)
    image = None
    if image_text:
        image = _Encoding("image", IMAGE_VECTORS, image_text.name, image_text.texts)
    with claimed(folder):
        key, ordered = _survey(sources, credit, folder)
        try:
            draft = Draft(folder, key)
            if draft.is_resumed:
                _log.info("Carrying on from the unfinished build in %s.", folder)
            _read(ordered, credit, draft, on_progress)
            manifest = _write_indexes(draft, text, image, on_progress)
            draft.publish(manifest)
        except (OSError, sqlite3.Error) as error:
            raise StepnoteError(
                f"The knowledge base {folder} could not be built ({error}); "
                "check that the disk has room, and try again."
            ) from error
    return manifest.passages


def _survey(sources: Sequence[Path], credit: str | None, folder: Path) -> tuple[str, list[Path]]:
    """Return a key that changes with whatever decides the passages, and the order of reading."""
    key = hashlib.sha256(json.dumps([FORMAT_VERSION, credit]).encode())
    with suppress(PackageNotFoundError):
        key.update(version("stepnote").encode())
    missing = [source for source in sources if not os.path.exists(source)]  # noqa: PTH110
    if missing or not sources:
        next(read_sources(missing, credit))  # It words the refusal.
    sizes: Counter[Path] = Counter()
    for source in sources:
        for file in _files_under(source.absolute(), folder.resolve()):
            with suppress(OSError):
                status = file.stat()
                key.update(json.dumps([str(file), status.st_size, status.st_mtime_ns]).encode())
                sizes[source] += status.st_size
    # Large sources go last, so that a fault in a handout is not found after hours.
    return key.hexdigest(), sorted(sources, key=lambda source: sizes[source] > _LARGE_SOURCE_BYTES)


def _files_under(source: Path, left_out: Path) -> Iterator[Path]:
    if source.is_file():
        yield source
    for parent, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if Path(parent, name).resolve() != left_out)
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _read(
    sources: Sequence[Path], credit: str | None, draft: Draft, on_progress: OnProgress
) -> None:
    try:
        with closing(PassageWriter(draft.data)) as writer:
            on_progress(READING, writer.count, 0)
            for source in sources[draft.parts_read :]:
                for number, passage in enumerate(read_sources([source], credit), 1):
                    writer.add(passage)
                    if number % _READ_BETWEEN_SAVES == 0:
                        writer.save()
                    if number % _READ_BETWEEN_REPORTS == 0:
                        on_progress(READING, writer.count, 0)
                writer.save()
                draft.finish_part()
                on_progress(READING, writer.count, 0)
    except InputError:
        draft.discard()  # The sources have to change, so none of this can be used.
        raise


def _write_indexes(
    draft: Draft, text: _Encoding, image: _Encoding | None, on_progress: OnProgress
) -> Manifest:
    draft.assign_encoder(TEXT_VECTORS, text.encoder)
    draft.assign_encoder(IMAGE_VECTORS, image.encoder if image else None)
    with closing(PassageStore(draft.data)) as store:
        text_entry = _write_index(draft.data, store, text, on_progress)
        image_entry = _write_index(draft.data, store, image, on_progress) if image else None
        contents = json.dumps([text.encoder, image.encoder if image else None, store.digest()])
        return Manifest(
            format_version=FORMAT_VERSION,
            fingerprint=hashlib.sha256(contents.encode()).hexdigest(),
            passages=store.count(),
            text=text_entry,
            image=image_entry,
            data=draft.data.name,
            file_sizes=draft.file_sizes(),
        )


def _write_index(
    data: Path, store: PassageStore, encoding: _Encoding, on_progress: OnProgress
) -> IndexEntry:
    total = store.count()
    writer = VectorWriter(data / encoding.file, total)
    stage = f"Encoding for the {encoding.label} index"
    on_progress(stage, writer.written, total)
    while writer.written < total:
        passages = store.fetch(range(writer.written, total)[:_ENCODED_BETWEEN_SAVES])
        # The title names the subject of a passage that says only "it".
        texts = [f"{passage.title}: {passage.text}" for passage in passages]
        # Texts of one length go together, so that little work is spent on padding.
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches: list[Vectors] = []
        for start in range(0, len(texts), _ENCODED_BETWEEN_REPORTS):
            rows = order[start : start + _ENCODED_BETWEEN_REPORTS]
            width = batches[0].shape[1] if batches else writer.dimensions
            batches.append(_encode([texts[row] for row in rows], encoding, width))
            on_progress(stage, writer.written + start + len(rows), total)
        writer.append(np.concatenate(batches)[np.argsort(order)])
    index_type = index_type_for(total)
    if index_type == "ivf":
        stage = f"Building the {encoding.label} index"
        write_codes(data / encoding.file, lambda done: on_progress(stage, done, total))
    return IndexEntry(encoder=encoding.encoder, type=index_type)


def _encode(texts: Sequence[str], encoding: _Encoding, width: int | None) -> Vectors:
    vectors = np.asarray(encoding.encode(texts), dtype=np.float32)
    fits = vectors.ndim == 2 and vectors.shape == (len(texts), width or vectors.shape[1])
    if not fits or not np.isfinite(vectors).all():
        raise ModelError(
            f"The encoder {encoding.encoder} gave unusable vectors; try another encoder."
        )
    return vectors
