"""Reads a saved document, which a person may have edited."""

import json
from pathlib import Path

from pydantic import ValidationError

from stepnote.document import SCHEMA_VERSION, Document
from stepnote.errors import InputError
from stepnote.textfile import read_text

_MAX_BYTES = 50_000_000
_REMEDY = "give a .steps.json file that `stepnote run` wrote"


def read_document(path: Path) -> Document:
    fields = _read_json(path)
    version = fields.get("schema_version") if isinstance(fields, dict) else None
    if isinstance(version, int | float) and version > SCHEMA_VERSION:
        raise InputError(
            f"{path} was written by a newer stepnote (schema_version {version}); upgrade stepnote."
        )
    if not isinstance(fields, dict) or "steps" not in fields:
        raise InputError(f"{path} is not a stepnote document; {_REMEDY}.")
    try:
        # Through JSON again, which refuses the broken Unicode that no format could write.
        return Document.model_validate_json(json.dumps(fields))
    except ValidationError as error:
        raise InputError(
            f"{path} is not a valid stepnote document ({_first_problem(error)}); correct that."
        ) from None


def _read_json(path: Path) -> object:
    text = read_text(path, max_bytes=_MAX_BYTES)
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}; "
            f"correct it, or {_REMEDY}."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} is not a stepnote document; {_REMEDY}.") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{place.lstrip('.')}: {cause}" if place else cause
