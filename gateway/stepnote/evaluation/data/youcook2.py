"""Reads YouCook2's official annotations, for whichever of its videos the user has."""

import csv
import re
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from stepnote.errors import InputError
from stepnote.evaluation.data.cases import Case, Dataset, Reference
from stepnote.evaluation.data.files import MAX_BYTES, cleaned, read_json, videos_in
from stepnote.textfile import read_text

_DISHES = "label_foodtype.csv"
_IN_BRACKETS = re.compile(r"\[([\w-]+)\]$")  # yt-dlp's default name is "Title [ID]"


class _Segment(BaseModel):
    segment: tuple[float, float]
    sentence: str = Field(pattern=r"\S")


class _Video(BaseModel):
    subset: str
    recipe_type: str | int = ""
    annotations: list[_Segment] = Field(min_length=1)


class _Annotations(BaseModel):
    database: dict[str, _Video]


def read_youcook2(path: Path, videos: Path, subset: str) -> Dataset:
    database = _database(path)
    if subset not in (subsets := {video.subset for video in database.values()}):
        raise InputError(f"{path} has no subset {subset!r}; choose {' or '.join(sorted(subsets))}.")
    files: dict[str, Path] = {}
    for file in videos_in(videos):
        bracketed = _IN_BRACKETS.search(file.stem)
        files.setdefault(bracketed[1] if bracketed else file.stem, file)
    dishes, dataset = _dishes(path.with_name(_DISHES)), Dataset()
    # The ids are random, so in their order the first few steps are a fair sample of the dishes.
    for name, video in sorted(database.items()):
        if video.subset != subset:
            continue
        if name not in files:
            dataset.absent.append(name)
            continue
        segments = sorted(video.annotations, key=lambda one: one.segment)
        if not all(0 <= one.segment[0] < one.segment[1] for one in segments):
            raise InputError(f"{path}: a segment of {name} does not end after it starts; mend it.")
        steps = tuple(Reference(*one.segment, (cleaned(one.sentence),)) for one in segments)
        dataset.cases.append(Case(name, files[name], dishes.get(str(video.recipe_type)), steps))
    return dataset


def _database(path: Path) -> dict[str, _Video]:
    try:
        return _Annotations.model_validate(read_json(path)).database
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path} is not YouCook2's annotations ({'.'.join(map(str, problem['loc']))}: "
            f"{problem['msg']}); give youcookii_annotations_trainval.json, an ExpInstruct .jsonl "
            "file, or a folder of videos with NAME.reference.json."
        ) from None


def _dishes(path: Path) -> dict[str, str]:
    """The annotations have no titles; the dish's name is the nearest thing."""
    lines = read_text(path, max_bytes=MAX_BYTES).splitlines() if path.is_file() else []
    return {row[0].strip(): f"Making {cleaned(row[1])}" for row in csv.reader(lines) if row[1:]}
