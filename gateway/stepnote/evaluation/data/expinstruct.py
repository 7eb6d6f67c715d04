"""Reads ExpInstruct-style conversations: a clip for each step, and its commentary."""

import math
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field, ValidationError

from stepnote.errors import InputError
from stepnote.evaluation.data.cases import Case, Dataset, Reference
from stepnote.evaluation.data.files import MAX_BYTES, cleaned, composed, parse_json, videos_in
from stepnote.textfile import read_text

_TITLE = re.compile(r'titled ["“](.{1,300})["”]')
_STEP = re.compile(r"(.+)_step_(\d{1,9})$")
_SECTION = re.compile(r"<(Narration|Principle|Safety)>")
_MARKER = re.compile(r"\[(?:(?:No )?Retrieval|Relevant|Irrelevant)\]|</(?:Narr|Princ|Saf)\w+>")


class _Message(BaseModel):
    role: str
    content: str


class _Row(BaseModel):
    messages: list[_Message]
    videos: list[str] = Field(min_length=1, max_length=1)

    def said_by(self, role: str) -> list[str]:
        return [message.content for message in self.messages if message.role == role]


def read_expinstruct(path: Path, videos: Path) -> Dataset:
    clips: dict[PurePosixPath, Case] = {}
    for number, line in enumerate(read_text(path, max_bytes=MAX_BYTES).split("\n"), 1):
        if line.strip():
            row = _row(line, path, number)
            clip = PurePosixPath(composed(row.videos[0].replace("\\", "/")))
            # Retrieval data repeats a step once for each passage, with the same commentary.
            clips.setdefault(clip, _case(row, clip, f"{path}, line {number}"))
    if not clips:
        raise InputError(f"{path} has no rows; give ExpInstruct's conversations, one a line.")
    files: dict[str, list[Path]] = {}
    for file in videos_in(videos):
        files.setdefault(composed(file.name), []).append(file)
    dataset = Dataset(is_commentary=True)
    for clip, case in sorted(clips.items(), key=lambda item: (item[1].name, item[1].first_number)):
        if found := _located(clip, files.get(clip.name, []), clips, videos):
            dataset.cases.append(replace(case, video=found))
        else:
            dataset.absent.append(cleaned(str(clip)))
    return dataset


def _row(line: str, path: Path, number: int) -> _Row:
    try:
        return _Row.model_validate(parse_json(line, path, number))
    except ValidationError:
        raise InputError(
            f'{path}, line {number}: this is not an ExpInstruct row; give it "messages" and one '
            'clip under "videos". For rows of predictions, use `stepnote score`.'
        ) from None


def _case(row: _Row, clip: PurePosixPath, where: str) -> Case:
    untagged, *tagged = _SECTION.split(_MARKER.sub("", "\n".join(row.said_by("assistant"))))
    sections = {"Narration": untagged, "Principle": "", "Safety": ""}
    for name, text in zip(tagged[::2], tagged[1::2], strict=True):
        sections[name] += f" {text}"
    narration, principle, safety = map(cleaned, sections.values())
    if not narration:
        raise InputError(f"{where}: the assistant gives no <Narration>; add it, or remove the row.")
    title = _TITLE.search("".join(row.said_by("user")[:1]))
    step = _STEP.match(clip.stem)
    return Case(
        name=cleaned(str(clip.parent / (step[1] if step else clip.name))),
        video=Path(clip),
        title=cleaned(title[1]) if title else None,
        steps=(Reference(0, math.inf, (narration,), "action", principle or None, safety or None),),
        has_notes=True,
        first_number=int(step[2]) if step else 1,
    )


def _located(
    clip: PurePosixPath, namesakes: list[Path], clips: dict[PurePosixPath, Case], videos: Path
) -> Path | None:
    """The rows hold their authors' paths, so a clip is known by the end of its path."""
    if (exact := videos / clip).is_file():
        return exact
    best = max(namesakes, key=lambda file: _shared(clip, file), default=None)
    if best is None:
        return None
    rivals = [_shared(other, best) for other in clips if other.name == clip.name and other != clip]
    rivals += [_shared(clip, file) for file in namesakes if file != best]
    return best if _shared(clip, best) > max(rivals, default=0) else None


def _shared(clip: PurePosixPath, file: Path) -> int:
    pairs = list(zip(clip.parts[::-1], map(composed, file.parts[::-1]), strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))
