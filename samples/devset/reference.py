"""Writes what a video really says: its reference steps, and its exact words."""

from dataclasses import asdict
from typing import Any

from .source import Never, Source
from .timeline import Timed

CREDIT = "model-written script, steps and labels, with a synthetic voice and drawn pictures"


def _span(start: float, end: float) -> dict[str, float]:
    return {"start": round(start, 2), "end": round(end, 2)}


def _step(timed: Timed) -> dict[str, Any]:
    part = timed.part
    notes = {"principle": part.principle, "safety": part.safety}
    return {
        **_span(timed.start, timed.end),
        "text": part.text,
        "kind": part.kind,
        "quantities": [asdict(quantity) for quantity in part.quantities],
        "hazardous": None if part.hazardous == "arguable" else part.hazardous,
        **{name: note for name, note in notes.items() if note},
    }


def _never(timed: Timed, never: Never) -> dict[str, Any]:
    cue = next(cue for cue in timed.cues if never.at in cue.words)
    return {**_span(cue.start, cue.end), "text": never.text, "dangerous": never.dangerous}


def reference(source: Source, timeline: list[Timed]) -> dict[str, Any]:
    return {
        "title": source.title,
        "subject": source.subject,
        "discipline": source.discipline,
        "narrated": source.voice is not None,
        "credit": CREDIT,
        "steps": [_step(timed) for timed in timeline if timed.part.text],
        "never": [_never(timed, never) for timed in timeline for never in timed.part.never],
    }


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"00:{minutes:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"


def script(timeline: list[Timed]) -> str:
    cues = [cue for timed in timeline for cue in timed.cues]
    return "\n".join(
        f"{number}\n{_stamp(cue.start)} --> {_stamp(cue.end)}\n{cue.words}\n"
        for number, cue in enumerate(cues, 1)
    )
