"""Chooses the narrations of a set that are to be run."""

from pathlib import Path
from typing import get_args

from stepnote.errors import InputError
from stepnote.narrations import Narration, Part, read_narrations


def read_set(path: Path, subset: str | None, limit: int | None) -> list[Narration]:
    if subset not in (None, *get_args(Part)):
        raise InputError(f"There is no subset {subset!r}; give training, tuning or test.")
    every = read_narrations(path)
    chosen = [one for one in every if subset in (None, one.part)]
    if not chosen:
        advice = f" in the subset {subset}; choose another" if every else "; check the file"
        raise InputError(f"{path} has no narration{advice}.")
    return chosen[:limit]
