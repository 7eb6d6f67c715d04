"""The rows of ExpStar's authors: one conversation a line, with plain text tags and markers."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field, ValidationError

from stepnote.errors import InputError
from stepnote.knowledge.passage import Passage
from stepnote.textfile import read_text
from stepnote.training.dataset.records import Discipline, ImportedStep, ScoredPassage, Words
from stepnote.training.dataset.split import id_from_name
from stepnote.training.dataset.steps import one_line
from stepnote.training.dataset.subjects import discipline_of

_MAX_BYTES = 500_000_000
_TITLE = re.compile(r'titled ["“](.{1,300})["”]')
_EARLIER = re.compile(r"(?m)^- Step \d+:(.*)$")
_NUMBER = re.compile(r"(?m)^Now\b.* Step (\d{1,6}):")
_CLIP = re.compile(r"(.+)_step_(\d{1,6})")
_SECTION = re.compile(r"<(Narration|Principle|Safety)>")
_MARKER = re.compile(r"\[(?:(?:No )?Retrieval|Relevant|Irrelevant)\]|</(?:Narr|Princ|Saf)\w+>")
_PARAGRAPH = re.compile(r"(?s)<paragraph>(.*?)</paragraph>")
_ROLES = ("system", "user", "assistant")
_SCORES = {"[Relevant]": 5, "[Irrelevant]": 1}


class _Message(BaseModel):
    role: str
    content: str


class _Fields(BaseModel):
    id: str | int = ""
    messages: list[_Message] = Field(min_length=2)
    videos: list[str] = Field(default=[], max_length=1)
    rejected_response: str | None = None

    def said_by(self, role: str) -> list[str]:
        return [message.content for message in self.messages if message.role == role]


@dataclass(frozen=True)
class Row:
    where: str
    video: str
    discipline: Discipline
    clip: PurePosixPath | None  # on the machine that wrote the row
    step: ImportedStep


def read_rows(path: Path) -> list[Row]:
    lines = enumerate(read_text(path, max_bytes=_MAX_BYTES).split("\n"), 1)
    return [_row(line, f"{path}, line {number}") for number, line in lines if line.strip()]


def _row(line: str, where: str) -> Row:
    fields = _fields(line, where)
    question = "".join(fields.said_by("user")[:1]).replace("\r\n", "\n")
    if not (title := _TITLE.search(question)):
        raise InputError(f'{where}: the user names no video; add: titled "TITLE".')
    clip = PurePosixPath(fields.videos[0].replace("\\", "/")) if fields.videos else None
    named = _CLIP.fullmatch(clip.stem) if clip else None
    history = [one_line(earlier) for earlier in _EARLIER.findall(question)]
    stated = _NUMBER.search(question)
    rejected = fields.rejected_response
    step = ImportedStep(
        number=int(named[2]) if named else int(stated[1]) if stated else len(history) + 1,
        title=one_line(title[1]),
        history=history,
        commentary=_words("\n".join(fields.said_by("assistant")), where),
        rejected=_words(rejected, where) if rejected else None,
        passages=_passages(fields, where),
    )
    # An id is the video's and then a number. Rows of results have one, and no clip.
    series = str(fields.id).rpartition("_")[0]
    if re.fullmatch(r"[0-9a-f]{32}", series):  # our own export
        video = series
    else:
        source = series or (str(clip.parent / named[1]) if clip and named else str(clip or ""))
        video = id_from_name(f"{source}\n{step.title}")
    return Row(where, video, discipline_of(question[: title.start()]), clip, step)


def _fields(line: str, where: str) -> _Fields:
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where}: this is not JSON ({getattr(error, 'msg', 'too large')}); give one whole "
            "object a line, with no comments, commas between them or brackets around them."
        ) from None
    if isinstance(row, dict) and isinstance(results := row.get("evaluation_data"), dict):
        row = {"id": row.get("id", ""), "messages": results.get("gt")}  # never the prediction
    elif isinstance(row, dict) and {"gt", "pred"} <= row.keys():
        raise InputError(
            f"{where}: this is an evaluation row, which names no video or step; import the "
            "results file that it was made from."
        )
    try:
        # Through JSON again, which refuses broken Unicode.
        fields = _Fields.model_validate_json(json.dumps(row))
    except ValidationError:
        raise InputError(
            f'{where}: this is not one of ExpStar\'s rows; give it "messages", each with a role '
            'and a text, and at most one clip under "videos".'
        ) from None
    if unknown := [message.role for message in fields.messages if message.role not in _ROLES]:
        raise InputError(f"{where}: {unknown[0][:40]!r} is no role; use {', '.join(_ROLES)}.")
    return fields


def _words(reply: str, where: str) -> Words:
    untagged, *tagged = _SECTION.split(_MARKER.sub("", reply))
    sections = {"Narration": untagged, "Principle": "", "Safety": ""}
    for name, text in zip(tagged[::2], tagged[1::2], strict=True):
        sections[name] += f"\n{text}"
    procedure, principle, safety = map(_sentences, sections.values())
    if not procedure:
        raise InputError(f"{where}: a reply has no <Narration>; add it, or remove the row.")
    return Words(procedure=procedure, principle=principle, safety=safety)


def _sentences(text: str) -> str:
    """The authors end a sentence with a line break, and often with no full stop."""
    lines = [one_line(line) for line in text.splitlines() if line.strip()]
    ended = [line if line[-1] in ".!?:;," else f"{line}." for line in lines[:-1]]
    return " ".join([*ended, *lines[-1:]])


def _passages(fields: _Fields, where: str) -> list[ScoredPassage]:
    scored = []
    for message, reply in zip(fields.messages, [*fields.messages[1:], None], strict=True):
        for text in _PARAGRAPH.findall(message.content) if message.role == "user" else ():
            verdict = reply.content.lstrip() if reply else ""
            score = next((s for mark, s in _SCORES.items() if verdict.startswith(mark)), None)
            if score is None:
                raise InputError(
                    f"{where}: a passage is not judged; begin the next turn with [Relevant] or "
                    "[Irrelevant]."
                )
            name = hashlib.sha256(one_line(text).encode()).hexdigest()[:16]
            passage = Passage(id=name, title="", text=one_line(text))
            scored.append(ScoredPassage(passage=passage, score=score))
    return scored
