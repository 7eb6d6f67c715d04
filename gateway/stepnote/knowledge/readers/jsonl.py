"""Reads JSON Lines: one entry a line, streamed when the file is large or compressed."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, TextIO

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from stepnote.errors import InputError
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.readers import wikipedia
from stepnote.knowledge.readers.outline import text_paragraphs
from stepnote.knowledge.readers.source import Source, clean, parts
from stepnote.textfile import read_text

# Guessing an encoding takes the whole file; a larger one must be Unicode.
_MAX_GUESSED_BYTES = 20_000_000
_MAX_LINE_CHARACTERS = 2_000_000
_EXPECTED = {"kind": '"principle" or "safety"', "keywords": "a list of phrases"}


class Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    text: str
    id: str | None = None
    title: str | None = None
    url: str | None = None
    credit: str | None = None
    licence: Annotated[str | None, Field(validation_alias=AliasChoices("licence", "license"))] = (
        None
    )
    kind: Literal["principle", "safety"] | None = None
    keywords: tuple[str, ...] = ()

    @field_validator("kind", mode="before")
    @classmethod
    def _any_case(cls, kind: object) -> object:
        return (kind.strip().lower() or None) if isinstance(kind, str) else kind

    @field_validator("keywords", mode="before")
    @classmethod
    def _list_or_commas(cls, keywords: object) -> object:
        if isinstance(keywords, str):
            return keywords.split(",")
        return () if keywords is None else keywords


def read(source: Source) -> Iterator[Passage]:
    for entry in _entries(source):
        title = " ".join(clean(entry.title or source.name).split())
        text, url = clean(entry.text), entry.url or None
        credit = ", ".join(filter(None, (entry.credit, entry.licence)))
        if entry.title and not url:
            url = wikipedia.url_from_id(entry.id or "", title)
        # An entry with its own credit or kind was written by someone, and only cites its URL.
        if url and wikipedia.is_its_url(url) and not (entry.credit or entry.kind):
            credit = f"Wikipedia, {entry.licence}" if entry.licence else wikipedia.CREDIT
            body = wikipedia.undamaged(title, wikipedia.without_bare_formulas(title, text))
        else:
            body = text_paragraphs(text, title)
        for part_id, part in parts(entry.id or "", title, body):
            yield Passage(
                id=part_id if entry.id else source.content_id(title, part),
                title=title,
                text=part,
                url=url,
                credit=credit or source.credit,
                kind=entry.kind,
                keywords=tuple(filter(None, entry.keywords)),
            )


def _entries(source: Source) -> Iterator[Entry]:
    path = source.path
    try:
        with _open(path) as file:
            lines = iter(lambda: file.readline(_MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, 1):
                where = f"Line {number} of {path}"
                if len(line) > _MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{where} is over {_MAX_LINE_CHARACTERS:,} characters; "
                        "put one shorter entry on each line."
                    )
                # Joined files keep their byte order marks.
                if content := line.strip().strip("\ufeff\x1a"):
                    yield _entry(content, where)
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise source.damaged() from error


def _open(path: Path) -> TextIO:
    # By content, because a browser may unpack a download and keep its name.
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    if not compressed and path.stat().st_size <= _MAX_GUESSED_BYTES:
        return io.StringIO(_whole_text(path), newline=None)
    with gzip.open(path) if compressed else path.open("rb") as stream:
        is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if is_utf16 else "utf-8"
    return gzip.open(path, "rt", encoding=encoding) if compressed else path.open(encoding=encoding)


def _whole_text(path: Path) -> str:
    # JSON may hold a raw U+2028 in a string, where read_text would end the line.
    with suppress(UnicodeDecodeError):
        if "\x00" not in (text := path.read_text(encoding="utf-8")):
            return text
    return read_text(path, max_bytes=_MAX_GUESSED_BYTES)


def _entry(line: str, where: str) -> Entry:
    try:
        fields = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(
            f'{where} is not a JSON object; write each entry on one line, as {{"text": "..."}}.'
        )
    try:
        return Entry.model_validate({name.strip().lower(): fields[name] for name in fields})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "missing":
            raise InputError(f'{where} has no "text"; put the passage in that field.') from None
        raise InputError(
            f'{where} has an unusable "{name}"; make it {_EXPECTED.get(name, "valid text")}.'
        ) from None
