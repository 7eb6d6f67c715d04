"""Prompts of the tests' own, and a well-behaved model that answers them.

Each prompt's system turn is its name and its user turn lists its fields, so no test depends on a
profile's wording.
"""

import json
import re
from dataclasses import dataclass

_TEXT = r"(?s)OK (?P<text>.+)"
_STEP = "title history procedure"


def _prompt(name, fields, **rest):
    turn = "\n".join(f"@@{field} ${field}" for field in fields.split())
    return {name: {"system": name, "turns": [f"Go.\n{turn}"], **rest}}


PROMPTS = {
    **_prompt("subcaption", "title", reply=r"OK (?P<action>[^|]+)(?:\|(?P<objects>.+))?"),
    **_prompt("objects", "title", reply=r"OK (?P<objects>.+)"),
    **_prompt("aggregate", "title subcaptions narration", reply=_TEXT),
    **_prompt("aggregate_picture", "title subcaptions", reply=_TEXT),
    **_prompt("procedure", "title history instruction narration", reply=_TEXT),
    **_prompt("retrieve", _STEP, yes="[Retrieval]", no="[No Retrieval]", threshold=0.5),
    **_prompt("relevant", f"{_STEP} passage", yes="[Relevant]", no="[Irrelevant]", threshold=0.5),
    **_prompt("notes", f"{_STEP} passages", reply=r"OK (?P<principle>[^|]*)\|(?P<safety>.*)"),
    **_prompt("heading", "narration", reply=_TEXT),
    **_prompt("translate", "language text", reply=_TEXT),
}


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    images: tuple = ()

    def __getitem__(self, field):
        return "\n".join(self.items(field))

    def items(self, field):
        """A list's items in order, so the first sentence of the narration is number 1."""
        return re.findall(rf"(?s)@@{field} (.*?)(?=\n@@|\Z)", self.text)


def written_step(instruction, *sentences, kind="action", audience="everyone"):
    """It cites the first sentence, unless others are given."""
    cited = list(sentences or [1])
    return {"sentences": cited, "kind": kind, "audience": audience, "instruction": instruction}


def method(*steps):
    """A reply to `aggregate`."""
    return f"OK {json.dumps({'steps': steps})}"


def each_sentence_a_step(asked):
    sentences = enumerate(asked.items("narration"), 1)
    return method(*(written_step(sentence, number) for number, sentence in sentences))


WELL_BEHAVED = {
    "subcaption": "OK A person is holding a cup | cup, table",
    "objects": "OK cup, table",
    "aggregate": each_sentence_a_step,
    "aggregate_picture": "OK Hold the cup.",
    "procedure": lambda asked: f"OK {asked['narration'] or asked['instruction']}",
    "retrieve": 0.9,
    "relevant": 0.9,
    "notes": "OK |",
    "heading": lambda asked: f"OK {max(re.findall('[a-z]+', asked['narration']), key=len)}",
    "translate": lambda asked: f"OK {asked['text']}",
}


def usual_answer(asked):
    return Script().answer(asked)


class Script:
    """Answers by the prompt's name: text, the odds of yes, or a function of the question."""

    def __init__(self, **answers):
        self.answers = WELL_BEHAVED | answers
        self.questions = []

    def answer(self, asked):
        self.questions.append(asked)
        answer = self.answers[asked.name]
        return answer(asked) if callable(answer) else answer

    def asked(self, name):
        return [question for question in self.questions if question.name == name]
