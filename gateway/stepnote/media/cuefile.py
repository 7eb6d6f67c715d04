"""Splits SRT and WebVTT text into cues.

pysubs2 is not used: it joins a cue with a broken time line, and NOTE blocks, to the cue before,
and drops a last line that is a number.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from stepnote.errors import InputError
from stepnote.media.cuetext import excerpt
from stepnote.media.timecodes import CLOCK, parse_time

MAX_CUES = 50_000

_ARROW = r"(?:[-–—]{1,3} ?(?:>|&gt;)|→)"
_TIME_LINE = re.compile(rf"({CLOCK})\s*({_ARROW})\s*({CLOCK})(?:\s+(.*))?")
_SETTING = re.compile(r"\b(?:[XY][12]|align|line|position|region|size|vertical):\S+", re.IGNORECASE)
_STAMP = r"-?[\dOol]{1,3}[:;.] ?\w{1,3}[:;.,] ?[\w:.,]{1,12}"
# An arrow alone is not enough: "2H2 + O2 --> 2H2O" is text.
_BROKEN_TIME_LINE = re.compile(
    rf"(?:\d+\s+)?{_STAMP}\s*(?:{_ARROW}|[-–—=> ]{{1,9}}{_STAMP}$)"
    rf"|\S{{0,20}}\s*-->\s*{_STAMP}|{CLOCK}\s*-->"
)
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)|Region:")
_EXAMPLE = "00:01:05,000 --> 00:01:09,500"


@dataclass
class WrittenCue:
    """A cue as the file has it, markup included. `line` is the number of its time line."""

    line: int
    start: str
    end: str
    lines: list[str] = field(default_factory=list)


def looks_like_cues(text: str) -> bool:
    """Whether this is WebVTT, or has a line with SRT's two times and nothing else."""
    matches = (_TIME_LINE.fullmatch(line.strip()) for line in text.split("\n") if ">" in line)
    return text.lstrip().startswith("WEBVTT") or any(
        match and not _SETTING.sub("", match[4] or "").strip() for match in matches
    )


def parse_cues(text: str, path: Path) -> list[WrittenCue]:
    """The cues in the file's order. Text that belongs to no cue's times is an error."""
    lines = text.split("\n")
    is_vtt = text.lstrip().startswith("WEBVTT")
    cues: list[WrittenCue] = []
    for number, line in enumerate(lines, 1):
        if ":" in line and (cue := _time_line(line.strip(), number, path)):
            cues.append(cue)
            if len(cues) > MAX_CUES:
                raise InputError(
                    f"{path} has more than the limit of {MAX_CUES:,} cues; "
                    "split the video and its transcript."
                )
    if not cues:
        return []
    counter = _check_head(lines[: cues[0].line - 1], path)
    for cue, following in zip(cues, [*cues[1:], None], strict=True):
        body = lines[cue.line : following.line - 1 if following else None]
        numbered = counter is not None and not is_vtt
        counter = _pop_identifier(body, counter, last=following is None)
        _add_text(cue, body, path, numbered=numbered)
    return cues


def _time_line(line: str, number: int, path: Path) -> WrittenCue | None:
    match = _TIME_LINE.fullmatch(line)
    if match is None:
        if _BROKEN_TIME_LINE.match(line):
            raise _no_times(path, number, line)
        return None
    start, arrow, end, rest = match.groups("")
    if arrow != "-->" and re.fullmatch(r"\d+:\d+", start):
        return None  # "1:10 -> 1:20" is a dilution.
    if (parse_time(end) or 0) < (parse_time(start) or 0):
        raise InputError(
            f"{path}, line {number}: the cue ends at {end}, before it starts at {start}; "
            "correct one of the two times."
        )
    words = _SETTING.sub("", rest).strip()
    return WrittenCue(number, start, end, [words] if words else [])


def _check_head(head: list[str], path: Path) -> int | None:
    """The first cue's number. A title or a header may stand above it, but not a timeless cue."""
    blocks = _blocks(head, 1)
    for number, block in blocks:
        if len(block) > 1 and _is_counter(block[0]):
            raise _no_times(path, number + 1, block[1])
    return int(blocks[-1][1][-1]) if blocks and _is_counter(blocks[-1][1][-1]) else None


def _pop_identifier(body: list[str], counter: int | None, *, last: bool) -> int | None:
    """Take the next cue's number or name off the end of the lines above it; return the number."""
    touches_times = not last and bool(body and body[-1].strip())
    while body and not body[-1].strip():
        body.pop()
    if not body:
        return None
    # YouTube begins a cue's text with a line of one space.
    stands_alone = len(body) > 1 and not body[-2].strip() and body[:-1] != [" "]
    number = int(body[-1]) if _is_counter(body[-1]) else None
    in_sequence = counter is not None and number == counter + 1
    if (touches_times and stands_alone) or (in_sequence and (touches_times or stands_alone)):
        body.pop()
        return number
    return None


def _add_text(cue: WrittenCue, body: list[str], path: Path, *, numbered: bool) -> None:
    in_comment = False
    for number, block in _blocks(body, cue.line + 1):
        if number > cue.line + 1:
            if not numbered and _NOT_A_CUE.match(block[0]):
                in_comment = True
                continue
            if len(block) > 1 and _is_counter(block[0]):
                raise _no_times(path, number + 1, block[1])
            # Only cue numbers can show that a blank line lies inside a cue.
            if in_comment or re.match(_STAMP, block[0]) or (cue.lines and not numbered):
                raise _no_times(path, number, block[0])
        cue.lines += block


def _blocks(lines: list[str], first_number: int) -> list[tuple[int, list[str]]]:
    blocks: list[tuple[int, list[str]]] = []
    after_blank = True
    for number, line in enumerate(map(str.strip, lines), first_number):
        if line and after_blank:
            blocks.append((number, []))
        if line:
            blocks[-1][1].append(line)
        after_blank = not line
    return blocks


def _is_counter(line: str) -> bool:
    return re.fullmatch(r"\d{1,9}", line.strip()) is not None


def _no_times(path: Path, number: int, line: str) -> InputError:
    return InputError(
        f'{path}, line {number}: "{excerpt(line)}" stands where a cue\'s times should be; '
        f"write them as {_EXAMPLE}."
    )
