"""Reads any of the three kinds of data. No model is loaded for this."""

from pathlib import Path

from stepnote.errors import InputError
from stepnote.evaluation.data.cases import Dataset
from stepnote.evaluation.data.expinstruct import read_expinstruct
from stepnote.evaluation.data.references import is_reference, read_folder
from stepnote.evaluation.data.youcook2 import read_youcook2


def read_dataset(data: Path, *, videos: Path | None = None, subset: str | None = None) -> Dataset:
    if not data.exists():
        raise InputError(f"{data} does not exist; check its name.")
    is_folder, is_lines = data.is_dir() or is_reference(data), data.suffix.lower() == ".jsonl"
    if subset and (is_folder or is_lines):
        raise InputError("Only YouCook2 and narrations have subsets; leave --subset out.")
    if is_folder:
        dataset = read_folder(data, videos)
    elif is_lines:
        dataset = read_expinstruct(data, videos or data.parent)
    else:
        dataset = read_youcook2(data, videos or data.parent, subset or "validation")
    if not dataset.cases:
        raise InputError(
            f"None of the {len(dataset.absent)} videos of {data} was found, such as "
            f"{dataset.absent[0]}; give their folder with --videos."
        )
    return dataset
