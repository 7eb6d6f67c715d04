"""Finds a base's source files and reads them as passages."""

import hashlib
import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from stepnote.errors import InputError
from stepnote.knowledge.chunking import cut_to_fit
from stepnote.knowledge.jsonl import read_entries
from stepnote.knowledge.markdown import read_sections
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.prose import paragraphs, plain_lines
from stepnote.textfile import read_text

_MAX_DOCUMENT_BYTES = 20_000_000
_FORMATS = "JSON Lines (.jsonl, .jsonl.gz), Markdown (.md) or text (.txt)"
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ufeff]")
_UNDERLINE = re.compile(r"(?m)^[ \t]*[-=_*]{3,}[ \t]*$")

_log = logging.getLogger(__name__)

# A reader gets a file and its name without the suffix.
_Reader = Callable[[Path, str], Iterator[Passage]]


def read_sources(sources: Sequence[Path], credit: str | None) -> Iterator[Passage]:
    """Yield the passages of these files and folders; `credit` is for those that have none."""
    if not sources:
        raise InputError(f"No source was given; name a file or folder of {_FORMATS}.")
    # Every name is checked before the first file, which may be huge, is read.
    for source, files in [(source, _files(source)) for source in sources]:
        passages = (passage for file in files for passage in _read(file))
        is_empty = True
        for passage in passages:
            is_empty = False
            yield passage.model_copy(update={"credit": passage.credit or credit})
        if is_empty:
            raise InputError(f"{source} holds no text to search; add some or leave it out.")


def _files(source: Path) -> list[Path]:
    try:
        if source.is_dir():
            return _files_in(source)
        if not source.is_file():
            raise InputError(f"There is no file or folder {source}; check the name.")
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}); check its permissions."
        ) from error
    if _suffix(source) is None:
        raise InputError(f"{source} is not a format that stepnote reads; save it as {_FORMATS}.")
    return [source]


def _files_in(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]
    files = [path for path in found if _suffix(path) and path.is_file()]
    if not files:
        raise InputError(f"{folder} has no file that stepnote reads; add {_FORMATS}.")
    if others := [path for path in found if not _suffix(path)]:
        _log.warning(
            "Left out %d of the files in %s, such as %s; stepnote reads %s.",
            *(len(others), folder, others[0].name, _FORMATS),
        )
    return files


def _suffix(path: Path) -> str | None:
    return next((suffix for suffix in _READERS if path.name.lower().endswith(suffix)), None)


def _read(path: Path) -> Iterator[Passage]:
    suffix = _suffix(path)
    assert suffix is not None
    name = os.fsencode(path.name[: -len(suffix)]).decode(errors="replace")
    return _READERS[suffix](path, _clean(name))


def _read_jsonl(path: Path, name: str) -> Iterator[Passage]:
    for entry in read_entries(path):
        title = " ".join(_clean(entry.title or name).split())
        texts = cut_to_fit(title, paragraphs(plain_lines(_clean(entry.text)), [title]))
        for number, text in enumerate(texts, 1):
            part = f"#{number}" if len(texts) > 1 else ""
            yield Passage(
                id=f"{entry.id}{part}" if entry.id else _content_id(name, title, text),
                title=title,
                text=text,
                url=entry.url or None,
                credit=", ".join(filter(None, (entry.credit, entry.licence))) or None,
                kind=entry.kind,
                keywords=tuple(filter(None, entry.keywords)),
            )


def _read_markdown(path: Path, name: str) -> Iterator[Passage]:
    try:
        for heading, section in read_sections(_document(path)):
            yield from _passages(name, heading or name, section)
    except RecursionError:
        raise InputError(f"{path} nests its markup too deeply; save it as .txt.") from None


def _read_plain(path: Path, name: str) -> Iterator[Passage]:
    together: list[str] = []
    for paragraph in paragraphs(plain_lines(_UNDERLINE.sub("", _document(path)))):
        together.append(paragraph)
        # A short line with no full stop is most likely a heading, and stays with what follows.
        if len(paragraph) > 80 or not paragraph[-1].isalnum():
            yield from _passages(name, name, together)
            together = []
    yield from _passages(name, name, together)


_READERS: dict[str, _Reader] = {
    ".jsonl": _read_jsonl,
    ".jsonl.gz": _read_jsonl,
    ".ndjson": _read_jsonl,
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".txt": _read_plain,
}


def _passages(name: str, title: str, section: Sequence[str]) -> Iterator[Passage]:
    for text in cut_to_fit(title, section):
        yield Passage(id=_content_id(name, title, text), title=title, text=text)


def _content_id(name: str, title: str, text: str) -> str:
    """An id that stays the same when the file moves, or other parts of it change."""
    digest = hashlib.sha256(f"{title}\n{text}".encode()).hexdigest()
    return f"{name}:{digest[:10]}"


def _document(path: Path) -> str:
    return _clean(read_text(path, max_bytes=_MAX_DOCUMENT_BYTES))


def _clean(text: str) -> str:
    text = re.sub(r"\r+\n?", "\n", text)
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
