"""Reads rows to score from a JSON Lines file."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stepnote.errors import InputError
from stepnote.evaluation.rows import Row, Span
from stepnote.textfile import read_text

_MAX_BYTES = 200_000_000
_REQUIRED = ("video", "step", "reference", "prediction")
_SHAPE = 'write each row as {"video": …, "step": …, "reference": …, "prediction": …}'
# Brackets and commas too, so that one JSON list of rows reads the same.
_BETWEEN_ROWS = re.compile(r"[\s,\[\]]*")
_SECTION = re.compile(r"<(Narration|Principle|Safety)>")
_SAFETY_SECTION = re.compile(r"<Safety>\s*(?!</?(?:Narration|Principle|Safety)>)\S")

_Place = tuple[str | float, ...]


class _BadRowError(Exception):
    pass


def read_rows(path: Path) -> list[Row]:
    """The file's rows, video by video, in the order of their steps."""
    videos: dict[str, dict[_Place, tuple[int, Row]]] = {}
    for line, fields in _values(path):
        try:
            row = _row(fields)
            steps, place = videos.setdefault(row.video, {}), _place(fields["step"])
            if place in steps:
                raise _BadRowError(
                    f"it has the same video and step as line {steps[place][0]}; put several "
                    'references in one list under "reference", and each run in a file of its own'
                )
        except _BadRowError as problem:
            raise InputError(f"{path}, line {line}: {problem}.") from None
        steps[place] = line, row
    if not videos:
        raise InputError(f"{path} has no rows; {_SHAPE}.")
    return [steps[place][1] for steps in videos.values() for place in sorted(steps)]


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    text = read_text(path, max_bytes=_MAX_BYTES)
    # Not strict, because a Unicode line separator inside a string has become a line feed.
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except _BadRowError as problem:
            raise InputError(f"{path}, line {line}: {problem}.") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large").lower()
            raise InputError(
                f"{path}, line {line}: this is not JSON, or is cut short ({cause}); {_SHAPE}, "
                "with no comment and no comma before the closing brace."
            ) from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise _BadRowError(f'"{name}" is there twice; keep one')
        fields[name] = value
    return fields


def _row(fields: Any) -> Row:
    if not isinstance(fields, dict):
        raise _BadRowError(f"this is not a JSON object; {_SHAPE}")
    if absent := [f'"{name}"' for name in _REQUIRED if name not in fields]:
        raise _BadRowError(f"there is no {' and no '.join(absent)}; {_SHAPE}")
    references, prediction = _references(fields["reference"]), _prediction(fields["prediction"])
    reference_span, prediction_span = (
        _span(fields, name) for name in ("reference_span", "prediction_span")
    )
    if not references and (reference_span or not prediction_span):
        raise _BadRowError(
            '"reference" is empty; give its text. Only a step with a "prediction_span" and no '
            '"reference_span" may lack one'
        )
    return Row(
        _video(fields["video"]),
        references,
        prediction,
        _safety(fields, "reference_safety", " ".join(references)),
        _safety(fields, "prediction_safety", prediction or ""),
        reference_span,
        prediction_span,
    )


def _is_number(value: object) -> bool:
    # The comparison refuses NaN, infinity and an integer that no float can hold.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def _video(value: Any) -> str:
    if _is_number(value) or (isinstance(value, str) and value.strip()):
        return str(value).strip()
    raise _BadRowError(f'"video" is {_shown(value)}; give a name or a number')


def _place(step: Any) -> _Place:
    """Puts 2 before 10, and "s2" before "s10"."""
    if _is_number(step):
        return "", step, ""
    if not isinstance(step, str) or not step.strip():
        raise _BadRowError(f'"step" is {_shown(step)}; give a number or a name such as "s4"')
    pieces = re.split(r"(\d+)", step.strip())
    return tuple(float(piece) if odd % 2 else piece for odd, piece in enumerate(pieces))


def _references(value: Any) -> tuple[str, ...]:
    texts = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(text, str) for text in texts):
        raise _BadRowError(f'"reference" is {_shown(value)}; give a text or a list of texts')
    return tuple(_cleaned(text) for text in texts if text.strip())


def _prediction(value: Any) -> str | None:
    # pandas leaves NaN where a value is missing.
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, str):
        raise _BadRowError(f'"prediction" is {_shown(value)}; give one text, or null')
    return _cleaned(value)


def _cleaned(text: str) -> str:
    # RoBERTa would read a no-break space or a NUL as part of a word.
    text = re.sub(r"[^\S\n]|\x00", " ", text)
    # A text that was cut inside an emoji ends in half a character, which tokenizers refuse.
    return text.encode(errors="replace").decode().strip()


def _safety(fields: dict[str, Any], name: str, text: str) -> bool | None:
    if name not in fields:
        return bool(_SAFETY_SECTION.search(text)) if _SECTION.search(text) else None
    value = fields[name]
    if isinstance(value, str):
        # As a note, "false" would count as its opposite.
        if value.strip().lower() not in ("false", "no", "none", "null", "nan", "n/a", "0"):
            return bool(value.strip())
    elif value is None or value in (True, False):
        return bool(value)
    raise _BadRowError(f'"{name}" is {_shown(value)}; give the note, or true, false or null')


def _span(fields: dict[str, Any], name: str) -> Span | None:
    match fields.get(name):
        case None:
            return None
        case [start, end] if _is_number(start) and _is_number(end) and 0 <= start < end:
            return float(start), float(end)
        case value:
            raise _BadRowError(
                f'"{name}" is {_shown(value)}; give [start, end] in seconds, the start first'
            )


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:39]}…"
