"""Times as people write them: 65, 65.5, 1:05, 0:01:05,500 and 1m5s."""

import re
import unicodedata

NUMBER = r"\d{1,9}(?:[.,]\d+)?"
CLOCK = r"(?:\d{1,3}:[0-5]?\d|\d{1,4}):[0-5]\d(?:[.,]\d{1,9})?"
RANGE_MARK = r"(?:-{1,2}>|[-–—−~→]|to)"

_SCIENTIFIC = r"\d(?:[.,]\d+)?[eE][-+]0\d"
_WITH_UNITS = re.compile(
    rf"(?:({NUMBER}) ?h(?:rs?|ours?)? ?)?"
    rf"(?:({NUMBER}) ?m(?:ins?|inutes?)? ?)?"
    rf"(?:({NUMBER}) ?s(?:ecs?|econds?)?)?",
    re.IGNORECASE,
)


def parse_time(written: str) -> float | None:
    """Seconds, or None if this is not a time. A bare number is seconds."""
    written = unicodedata.normalize("NFKC", written).strip()
    if re.fullmatch(f"{NUMBER}|{CLOCK}|{_SCIENTIFIC}", written):
        parts = written.split(":")
    elif written and (match := _WITH_UNITS.fullmatch(written)):
        parts = list(match.groups("0"))
    else:
        return None
    seconds = 0.0
    for part in parts:
        seconds = seconds * 60 + float(part.replace(",", "."))
    return round(seconds, 6)


def split_range(written: str) -> tuple[str, str] | None:
    """The two times of "1:05-1:20", or None if this is not a range."""
    parts = re.split(RANGE_MARK, written, maxsplit=1)
    if len(parts) == 2 and all(parse_time(part) is not None for part in parts):
        return parts[0].strip(), parts[1].strip()
    return None


def format_time(seconds: float) -> str:
    """A time for a message, as a player shows it, with tenths if there are any."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    rest = f"{tenths / 10:04.1f}".removesuffix(".0")
    return f"{minutes // 60}:{minutes % 60:02}:{rest}" if minutes >= 60 else f"{minutes}:{rest}"
