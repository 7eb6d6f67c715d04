"""Reads a batch file, JSONL or CSV, into the fields of job requests."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from stepnote.errors import InputError
from stepnote.jobs.errors import Refusal
from stepnote.jobs.requests import JobRequest, Options
from stepnote.textfile import read_text

MAX_ROWS = 10_000
MAX_BYTES = 50_000_000

_VIDEO_COLUMNS = {"video_id", "video_url", "video_key"}
_COLUMNS = {
    name.replace("_", ""): name for name in (*JobRequest.model_fields, *Options.model_fields)
}
_METADATA_COLUMN = re.compile(r"(?is)metadata[._ ](.+)")
_LINES_ABOVE_THE_HEADER = 30
# As spreadsheets write them in their larger languages.
_YES = {"true", "yes", "y", "1", "on", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"false", "no", "n", "0", "off", "falsch", "faux", "falso", "onwaar"}


@dataclass
class Entry:
    line: int
    fields: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None  # then this row fails, and no other


@dataclass(frozen=True)
class BatchFile:
    entries: list[Entry]
    ignored_columns: list[str]


def read_batch(path: Path) -> BatchFile:
    try:
        text = read_text(path, max_bytes=MAX_BYTES)
    except InputError as error:
        raise _refused(str(error).replace(str(path), "The batch file")) from None
    text = re.sub(r"(?m)^```\w*$", "", text)  # from a chat or a wiki
    ignored: list[str] = []
    rows = _json_rows(text) if _is_json(text) else _table_rows(text, ignored)
    entries = list(islice(rows, MAX_ROWS + 1))
    if not entries:
        raise _refused("The batch file has no rows; give one row for each video.")
    if len(entries) > MAX_ROWS:
        raise _refused(f"The batch file has over {MAX_ROWS:,} rows; split it.")
    return BatchFile(entries, ignored)


def _refused(message: str) -> Refusal:
    return Refusal("invalid_input", message)


def _is_json(text: str) -> bool:
    if re.match(r"\s*+(?:\{|\[\s*+[{\]])", text):
        return True
    # A comment, or a broken first line, must cost only itself.
    lines = text.lstrip().split("\n", 5)[:5]
    return any(line.lstrip().startswith("{") for line in lines) and not _find_header(lines)


def _json_rows(text: str) -> Iterator[Entry]:
    try:  # a list, or one object over several lines
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") and isinstance(error, json.JSONDecodeError):
            raise _refused(
                f"The batch file is not valid JSON at line {error.lineno}; correct it."
            ) from None
    else:
        rows = whole if isinstance(whole, list) else [whole]
        yield from (_from_object(number, row) for number, row in enumerate(rows, 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//")):
            try:
                yield _from_object(number, json.loads(line.strip().removesuffix(",")))
            except (ValueError, RecursionError):
                yield _broken(number, line)


def _broken(number: int, line: str) -> Entry:
    named = re.search(r'"custom_id"\s*:\s*"([^"\\]+)"', line)
    fields = {"custom_id": named[1]} if named else {}
    return Entry(number, fields, "It is not valid JSON; write one whole object on each line.")


def _from_object(number: int, row: object) -> Entry:
    if not isinstance(row, dict):
        return Entry(number, problem="It is not a JSON object; write one on each line.")
    if isinstance(row.get("body"), dict):  # as in OpenAI's batch files
        row = {"custom_id": row.get("custom_id")} | row["body"]
    return Entry(number, _with_options_nested(row))


def _with_options_nested(row: dict[str, Any]) -> dict[str, Any]:
    flat = {name: row.pop(name) for name in Options.model_fields if name in row}
    nested = row.get("options") or {}
    return row | {"options": nested | flat} if isinstance(nested, dict) else row


def _table_rows(text: str, ignored: list[str]) -> Iterator[Entry]:
    lines = text.split("\n")
    if (found := _find_header(lines)) is None:
        raise _refused(
            "The batch file is neither JSONL nor a table with a column named video_url, video_id "
            "or video_key; add that header row."
        )
    above, separator = found
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # a cell may hold a transcript
    # Without `strict`, an unclosed quote would swallow every row below it.
    body = io.StringIO("\n".join(line.rstrip(" ") for line in lines[above:]))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        header = [cell.strip() for cell in next(reader)]
        names = [_column(cell) for cell in header]
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise _refused(f"The batch file has two columns named {twice[0]}; remove one.")
        ignored += [cell for cell, name in zip(header, names, strict=True) if cell and not name]
        line = above + reader.line_num + 1
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and cells != header:
                yield _from_cells(line, names, cells, separator)
            line = above + reader.line_num + 1
    except csv.Error:
        raise _refused(
            f'The batch file, line {line}: a cell opens with a quote (") and does not end with '
            "one; close or remove the quote."
        ) from None


def _find_header(lines: list[str]) -> tuple[int, str] | None:
    """The number of lines above it, and its separator."""
    filled = ((number, line) for number, line in enumerate(lines) if re.search(r"\w", line))
    for number, line in islice(filled, _LINES_ABOVE_THE_HEADER):
        found = {
            separator: {_column(cell) for cell in line[:10_000].split(separator)}
            for separator in ",;\t|"
        }
        separator = max(found, key=lambda sign: len(found[sign] - {None}))
        if found[separator] & _VIDEO_COLUMNS:
            # With one column, a comma in a URL is part of it.
            return number, separator if separator in line else "\t"
    return None


def _column(cell: str) -> str | None:
    if named := _METADATA_COLUMN.fullmatch(cell.strip()):
        return f"metadata.{named[1]}"
    return _COLUMNS.get(re.sub(r"^\W*options\.|[\W_]", "", cell.casefold()))


def _from_cells(line: int, names: list[str | None], cells: list[str], separator: str) -> Entry:
    entry, metadata = Entry(line), {}
    for name, cell in zip(names, cells, strict=False):
        if name and cell and name.startswith("metadata."):
            metadata[name.removeprefix("metadata.")] = cell
        elif name and cell:
            try:
                entry.fields[name] = _value(name, cell)
            except (ValueError, RecursionError):
                wanted = "true or false" if name in ("speech", "notes") else "a JSON object"
                entry.problem = f"Its {name} is not {wanted}; correct it."
    if any(cells[len(names) :]):
        entry.problem = f"It has more cells than the header; quote any that hold {separator!r}."
    if metadata:
        entry.fields["metadata"] = entry.fields.get("metadata", {}) | metadata
    entry.fields = _with_options_nested(entry.fields)
    return entry


def _value(name: str, cell: str) -> object:
    if name in ("speech", "notes"):
        if cell.casefold() not in _YES | _NO:
            raise ValueError
        return cell.casefold() in _YES
    if name in ("metadata", "options"):
        if not isinstance(value := json.loads(cell), dict):
            raise ValueError
        return value
    return re.findall(r"[^\s,;|\[\]\"']+", cell) if name == "kb" else cell
