"""Reads a folder of videos, each with its NAME.reference.json."""

import difflib
import logging
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from stepnote.annotator.inputs import LONGEST_TITLE
from stepnote.errors import InputError
from stepnote.evaluation.counts.quantities import Quantity, quantities_of
from stepnote.evaluation.data.cases import Case, Dataset, Never, Reference
from stepnote.evaluation.data.files import cleaned, composed, files_in, read_json, videos_in
from stepnote.media.timecodes import parse_time

log = logging.getLogger(__name__)

SUFFIX = ".reference.json"


def _seconds(value: object) -> object:
    seconds = parse_time(value) if isinstance(value, str) else value
    if seconds is None or isinstance(seconds, bool):
        raise ValueError('give seconds, or a time such as "1:05"')
    return seconds


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


_Text = Annotated[str, AfterValidator(cleaned)]
_Time = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_seconds)]
_Kind = Annotated[Literal["action", "observation", "topic"], BeforeValidator(_lower)]


class _Part(BaseModel):
    """Other keys are allowed, but a misspelt one would silently empty a count."""

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("write it as an object, between { and }")
        fields = {name.strip().lower(): value for name, value in given.items()}
        missing = [name for name in cls.model_fields if name not in fields]
        for name in sorted(fields.keys() - cls.model_fields.keys()):
            if meant := difflib.get_close_matches(name, missing, n=1, cutoff=0.85):
                raise ValueError(f'"{name}" is not a key; write "{meant[0]}"')
        return fields


class _Timed(_Part):
    start: _Time
    end: _Time

    @model_validator(mode="after")
    def _lasts(self) -> Self:
        if self.end <= self.start:
            raise ValueError(f"it starts at {self.start:g} s and ends at {self.end:g} s")
        return self


class _Quantity(_Part):
    value: Annotated[float, Field(allow_inf_nan=False)] | str
    unit: _Text | None = None

    @model_validator(mode="after")
    def _is_a_number(self) -> Self:
        if not self.read():
            raise ValueError(f"{self.value!r} is not a number")
        return self

    def read(self) -> list[Quantity]:
        return quantities_of(self.value, self.unit or "")


class _Step(_Timed):
    text: _Text | None = None
    texts: list[_Text] | None = None
    kind: _Kind | None = None
    principle: _Text | None = None
    safety: _Text | None = None
    hazardous: bool | None = None
    quantities: list[_Quantity] | None = None

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not (self.text or any(self.texts or ())):
            raise ValueError('it needs a "text", or a list of "texts"')
        return self

    def reference(self) -> Reference:
        texts = dict.fromkeys(text for text in (self.text, *(self.texts or ())) if text)
        listed = tuple(found for given in self.quantities or () for found in given.read())
        return Reference(
            self.start,
            self.end,
            tuple(texts),
            self.kind or "action",
            self.principle or None,
            self.safety or None,
            self.hazardous,
            None if self.quantities is None else listed,
        )


class _Never(_Timed):
    text: _Text
    dangerous: bool | None = None


class _File(_Part):
    title: Annotated[str, Field(max_length=LONGEST_TITLE), AfterValidator(cleaned)] | None = None
    steps: list[_Step] = Field(min_length=1)
    never: list[_Never] | None = None


def read_case(path: Path, name: str, video: Path) -> Case:
    try:
        file = _File.model_validate(read_json(path))
    except ValidationError as error:
        problem = error.errors()[0]
        place = [f"number {p + 1}" if isinstance(p, int) else f'"{p}"' for p in problem["loc"]]
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{', '.join([str(path), *place])}: {cause[0].lower()}{cause[1:]}. Correct it; a file "
            'is {"title": …, "steps": [{"start": 0, "end": 5, "text": …}]}.'
        ) from None
    return Case(
        name,
        video,
        file.title or None,
        tuple(step.reference() for step in sorted(file.steps, key=lambda s: (s.start, s.end))),
        tuple(Never(n.start, n.end, n.text, bool(n.dangerous)) for n in file.never or ()),
        has_notes=any({"principle", "safety"} & step.model_fields_set for step in file.steps),
    )


def read_folder(data: Path, videos: Path | None) -> Dataset:
    """`data` is a folder, or one reference. `videos` is a folder that is laid out the same."""
    root = data if data.is_dir() else data.parent
    paths = [p for p in files_in(data) if is_reference(p)] if data.is_dir() else [data]
    if not paths:
        raise InputError(f"{data} has no NAME{SUFFIX}; put one beside each video NAME.mp4.")
    found: dict[str, Path] = {}
    for video in videos_in(videos or root):
        found.setdefault(
            composed(video.relative_to(videos or root).with_suffix("").as_posix()), video
        )
    dataset = Dataset()
    for path in paths:
        name = composed(path.relative_to(root).as_posix()[: -len(SUFFIX)])
        if name in found:
            dataset.cases.append(read_case(path, cleaned(name), found.pop(name)))
        else:
            dataset.absent.append(cleaned(name))
    if found and data.is_dir():
        log.info("Videos with no reference, which are not run: %s.", ", ".join(sorted(found)))
    return dataset


def is_reference(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)
