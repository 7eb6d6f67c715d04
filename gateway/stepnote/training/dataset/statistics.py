"""The statistics of ExpInstruct's Table 1, for each split and each discipline."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import get_args

from stepnote.training.dataset.reading import Item
from stepnote.training.dataset.records import Discipline

Column = dict[str, float | None]

_ROWS = {
    "videos": ("Videos", "d"),
    "clips": ("Clips (steps)", "d"),
    "seconds": ("Seconds a clip", ".1f"),
    "steps_per_video": ("Steps a video", ".1f"),
    "words": ("Words a step", ".1f"),
    "procedure_words": ("  in a procedure", ".1f"),
    "principle_words": ("  in a principle", ".1f"),
    "safety_words": ("  in a safety note", ".1f"),
    "principle_rate": ("With a principle", ".1%"),
    "safety_rate": ("With a safety note", ".1%"),
    "passages": ("Scored passages", "d"),
    "relevant_rate": ("  relevant", ".1%"),
    "approved": ("Steps approved by a person", "d"),
    "pairs": ("Preference pairs", "d"),
}


def statistics(items: Sequence[Item]) -> dict[str, Column]:
    parts = {
        "total": items,
        "training": [item for item in items if not item.example.is_held_out],
        "held_out": [item for item in items if item.example.is_held_out],
    }
    for discipline in get_args(Discipline):
        if own := [item for item in items if item.discipline == discipline]:
            parts[discipline] = own
    return {name: _column(part) for name, part in parts.items()}


def as_table(columns: dict[str, Column]) -> str:
    rows = [["", *(name.replace("_", " ").capitalize() for name in columns)]]
    for key, (label, form) in _ROWS.items():
        values = (column[key] for column in columns.values())
        rows.append([label, *("-" if value is None else format(value, form) for value in values)])
    first, *widths = (max(map(len, cells)) for cells in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, cells, widths)]) for label, *cells in rows
    )


def _column(items: Sequence[Item]) -> Column:
    examples = [item.example for item in items]
    videos = len({example.video for example in examples})
    written = [example.commentary for example in examples]
    passages = [scored for example in examples for scored in example.passages]
    return {
        "videos": videos,
        "clips": len(items),
        "seconds": _mean(item.seconds for item in items if item.seconds is not None),
        "steps_per_video": len(items) / videos if videos else None,
        "words": _words(f"{c.procedure} {c.principle} {c.safety}" for c in written),
        "procedure_words": _words(c.procedure for c in written),
        "principle_words": _words(c.principle for c in written),
        "safety_words": _words(c.safety for c in written),
        "principle_rate": _mean(bool(c.principle) for c in written),
        "safety_rate": _mean(bool(c.safety) for c in written),
        "passages": len(passages),
        "relevant_rate": _mean(scored.is_relevant for scored in passages),
        "approved": sum(example.labelled_by == "person" for example in examples),
        "pairs": sum(example.rejected is not None for example in examples),
    }


def _words(texts: Iterable[str]) -> float | None:
    """As in the paper, a note's length is averaged over the steps that have one."""
    return _mean(len(text.split()) for text in texts if text)


def _mean(values: Iterable[float]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None
