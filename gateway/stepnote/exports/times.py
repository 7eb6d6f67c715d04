"""Times as the formats write them. Each is rounded whole, so 59.9996 s is one minute."""

from collections.abc import Iterator, Sequence

from stepnote.document import Step


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def time_range(step: Step) -> str:
    return f"{clock(step.start)}–{clock(step.end)}"


def decimal(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")


def time_line(start: int, end: int, *, point: str = ".") -> str:
    """A cue's line of times, from milliseconds."""
    return f"{_timestamp(start, point)} --> {_timestamp(end, point)}"


def _timestamp(milliseconds: int, point: str) -> str:
    seconds, rest = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"


def in_milliseconds(steps: Sequence[Step]) -> Iterator[tuple[int, int, Step]]:
    """Each step with its times. Rounding leaves none empty, or overlapping the one before."""
    end = 0
    for step in steps:
        start = max(round(step.start * 1000), end)
        end = max(round(step.end * 1000), start + 1)
        yield start, end, step
