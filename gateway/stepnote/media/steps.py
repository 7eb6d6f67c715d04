"""The steps that a user gives: reads them in any format and checks their times."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from stepnote.errors import InputError
from stepnote.media.cuefile import looks_like_cues, parse_cues
from stepnote.media.cuetext import excerpt, one_line, plain_text
from stepnote.media.stepaudience import audience_and_text
from stepnote.media.steplines import line_rows
from stepnote.media.steprows import StepRow, check_count, field_keys, named_row
from stepnote.media.steptable import table_rows
from stepnote.media.timecodes import NUMBER, format_time, parse_time
from stepnote.textfile import read_text

MAX_BYTES = 5_000_000

# Players and people round times.
_PAST_END_SECONDS = 2.0
_OVERLAP_SECONDS = 0.1

# "[1:05] Rinse" begins like a JSON list.
_JSON = re.compile(r'\s*+(?://.*\n\s*+)*+(?:\{|\[\s*(?:[\[\]{"/]|$)|\[[\d\s.,]*\]\s*$)')
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_EXAMPLE = '{"start": "1:05", "text": "Rinse the flask"}'


@dataclass(frozen=True)
class GivenStep:
    start: float
    end: float
    text: str | None
    audience: str = "everyone"


def read_steps(path: Path, duration: float) -> list[GivenStep]:
    """The steps in a JSON, CSV, WebVTT, SRT or text file: ordered, and never overlapping."""
    text = read_text(path, max_bytes=MAX_BYTES)
    text = _CODE_FENCE.sub("", text)
    if _JSON.match(text):
        rows = _object_rows(_json_list(text, path), path)
    elif looks_like_cues(text):
        rows = _cue_rows(text, path)
    elif (table := table_rows(text, path)) is not None:
        rows = table
    else:
        rows = line_rows(text, path)
    return _checked(rows, duration, path)


def steps_from(rows: Sequence[Mapping[str, object]], duration: float) -> list[GivenStep]:
    """The same for mappings with a `start` and, if wanted, an `end`, `text` and `audience`."""
    source = "The list of steps"
    return _checked(_object_rows(rows, source), duration, source)


def _json_list(text: str, path: Path) -> list[object]:
    try:
        content = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: the JSON is not valid at column {error.colno} "
            f"({error.msg}); correct it, with double quotes and no comments or trailing commas."
        ) from None
    except (RecursionError, ValueError):
        content = None
    if isinstance(content, dict):
        lists = {key.strip().lower(): value for key, value in content.items()}
        content = lists.get("steps", lists.get("chapters"))
    if not isinstance(content, list):
        raise InputError(f'{path} has no list of steps; write it as {{"steps": [{_EXAMPLE}]}}.')
    return content


def _object_rows(items: Sequence[object], source: object) -> list[StepRow]:
    check_count(len(items), source)
    rows = []
    for number, item in enumerate(items, 1):
        where = f"{source}, step {number}"
        if not isinstance(item, Mapping):
            raise InputError(f"{where}: {excerpt(item)} is not a step; write it as {_EXAMPLE}.")
        values = {str(key): value for key, value in item.items() if value is not None}
        rows.append(named_row(where, values, field_keys(values)))
    return rows


def _cue_rows(text: str, path: Path) -> list[StepRow]:
    cues = parse_cues(text, path)
    check_count(len(cues), path)
    return [
        StepRow(
            f"{path}, line {cue.line}",
            cue.start,
            cue.end,
            text=one_line(plain_text("\n".join(cue.lines))) or None,
        )
        for cue in cues
    ]


def _checked(rows: list[StepRow], duration: float, source: object) -> list[GivenStep]:
    if not rows:
        raise InputError(f'{source} has no timed steps; give one such as "1:05 Rinse the flask".')
    _refuse_dotted_minutes(rows, duration)
    timed = sorted(((_start(row, duration), row) for row in rows), key=lambda pair: pair[0])
    steps = []
    for (start, row), following in zip(timed, [*timed[1:], None], strict=True):
        end = _end(row, start, duration)
        limit = duration
        if following:
            limit, next_row = following
            if limit == start or (end is not None and end > limit + _OVERLAP_SECONDS):
                other = row.where.removeprefix(f"{source}, ")
                clash = "also starts then" if end is None else f"ends at {format_time(end)}"
                raise next_row.error(
                    f'the step starts at "{excerpt(next_row.start)}" but {other} {clash}; '
                    "change one of the times so that the steps do not overlap"
                )
        audience, text = audience_and_text(row)
        steps.append(GivenStep(start, limit if end is None else min(end, limit), text, audience))
    return steps


def _start(row: StepRow, duration: float) -> float:
    if row.start is None:
        raise row.error("the step has no start; give it a start such as 1:05, or remove it")
    start = _seconds(row, "start", row.start)
    if start >= duration:
        raise _past_end(row, "start", row.start, duration)
    return start


def _end(row: StepRow, start: float, duration: float) -> float | None:
    if row.end is not None:
        name, value, end = "end", row.end, _seconds(row, "end", row.end)
    elif row.length is not None:
        name, value = "duration", row.length
        end = round(start + _seconds(row, name, value), 6)
    else:
        return None
    if end <= start:
        raise row.error(
            f'with the {name} "{excerpt(value)}" the step does not end after its start '
            f'"{excerpt(row.start)}"; correct it, or leave it out'
        )
    if end > duration + _PAST_END_SECONDS:
        raise _past_end(row, name, value, duration)
    return end


def _seconds(row: StepRow, name: str, value: object) -> float:
    seconds = None
    if isinstance(value, str):
        seconds = parse_time(value)
    elif isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            seconds = float(value)
    if seconds is None or not math.isfinite(seconds) or seconds < 0:
        raise row.error(
            f'the {name} "{excerpt(value)}" is not a time in the video; '
            "write minutes and seconds such as 1:05, or seconds such as 65"
        )
    return seconds


def _past_end(row: StepRow, name: str, value: object, duration: float) -> InputError:
    problem = f'the {name} "{excerpt(value)}" is past the video\'s end at {format_time(duration)}'
    match = re.fullmatch(r"(\d+:\d\d):00", str(value))
    if match and (meant := parse_time(match[1])) and meant <= duration + _PAST_END_SECONDS:
        return row.error(
            f"{problem}, perhaps because a spreadsheet took {match[1]} for hours and minutes; "
            f"write 0:{match[1]:0>5}, or {meant:g} for the seconds"
        )
    return row.error(f"{problem}; correct it, or check that the steps belong to this video")


def _refuse_dotted_minutes(rows: list[StepRow], duration: float) -> None:
    """1.05 may mean 1:05. It is seconds only if some bare number cannot be read that way."""
    doubtful = None
    for row in rows:
        for value in (row.start, row.end):
            if not isinstance(value, str) or not re.fullmatch(NUMBER, value):
                continue
            minutes, _, fraction = value.replace(",", ".").partition(".")
            seconds = fraction.ljust(2, "0")[:2]
            if int(seconds) > 59 or int(minutes) * 60 + int(seconds) > duration + _PAST_END_SECONDS:
                return
            if fraction.strip("0") and doubtful is None:
                doubtful = row.error(
                    f'"{excerpt(value)}" may be seconds or minutes and seconds; '
                    f"write {minutes}:{seconds} or {excerpt(value)}s"
                )
    if doubtful:
        raise doubtful
