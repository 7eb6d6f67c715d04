"""Has a large model read numbered sentences with DynaStride's windows, and write the steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stepnote.pipeline.asking.replies import ask
from stepnote.pipeline.ports import BadReply, Chat
from stepnote.pipeline.reading.clause import Clause
from stepnote.reader.tags import Role
from stepnote.settings.schema import WritePrompt

_SECTION = 2000  # characters, after which the next step begins another request
_LONGEST_SECTION = 3000
_LONGEST_SENTENCE = 900


class _Step(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sentences: list[int] = Field(min_length=1)
    kind: Literal["action", "observation"]
    audience: Literal["everyone", "teacher"]
    instruction: str = Field(min_length=1)


class _Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    steps: list[_Step]


@dataclass(frozen=True)
class Written:
    cited: list[Clause]
    kind: str
    for_teacher: bool
    text: str


def sections(clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
    """So that no prompt grows with the video. A cut falls before a new step, where it can."""
    section: list[Clause] = []
    size = 0
    for clause in clauses:
        length = min(len(clause.said), _LONGEST_SENTENCE)
        opens = clause.role is Role.STEP and clause.joins < 0.5
        if size + length > (_SECTION if opens else _LONGEST_SECTION):
            yield section
            section, size = [], 0
        section.append(clause)
        size += length
    if section:
        yield section


async def aggregate(
    section: Sequence[Clause], seen: Sequence[str], title: str, chat: Chat, prompt: WritePrompt
) -> list[Written]:
    def parsed(parts: dict[str, str]) -> list[_Step]:
        try:
            steps = _Reply.model_validate_json(parts["text"]).steps
        except ValidationError:
            raise BadReply("the reply did not fit its schema") from None
        if any(not 1 <= number <= len(section) for step in steps for number in step.sentences):
            raise BadReply("the reply cited a sentence that it was not given")
        if not all(step.instruction.strip() for step in steps):
            raise BadReply("the reply had a step with no words")
        return sorted(steps, key=lambda step: min(step.sentences))

    said = [clause.said[:_LONGEST_SENTENCE] or "…" for clause in section]
    fields = {"title": title, "subcaptions": seen, "narration": said}
    reply = await ask(chat, prompt, fields, schema=_Reply.model_json_schema(), check=parsed)
    return [
        Written(
            [section[number - 1] for number in sorted(set(step.sentences))],
            step.kind,
            step.audience == "teacher",
            " ".join(step.instruction.split()),
        )
        for step in parsed(reply)
    ]
