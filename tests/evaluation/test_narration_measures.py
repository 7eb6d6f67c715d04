"""The measures of steps against labelled narration."""

import gzip
import json
import random
import runpy
from dataclasses import asdict

import pytest

from stepnote.document import Note, Notice, Step
from stepnote.evaluation.narration.measures import Measures, copied, score
from stepnote.evaluation.narration.sets import read_set
from stepnote.narrations import Narration


def step(start, end, instruction, **fields):
    return Step(id="s", start=start, end=end, instruction=instruction, **fields)


def test_a_label_is_held_by_a_near_step_that_has_its_words():
    narration = Narration(
        id="soup",
        cues=[
            {"start": 0, "end": 5, "text": "...", "actions": ["chopping onions", "do it"]},
            {"start": 5, "end": 9, "text": "Then boil the stock.", "label": "late instruction"},
            {"start": 9, "end": 12, "text": "The pan is hot.", "label": "warning"},
        ],
        steps=[{"start": 0, "end": 10, "text": "Chop."}],
    )
    steps = [
        step(0, 6, "Chop the onion.", safety=Note(text="Hot pans burn.")),
        step(6, 9, "The stock boils.", kind="observation"),
        step(25, 30, "Boil stock.", flags=[Notice(code="doubt", message="Check it.")]),
    ]
    assert score([(narration, steps)]) == Measures(1, 0.5, 0.5, 0.5, 0.33, 3, 2.5, 0.33, 1)
    assert score([(narration, [])]) == Measures(1, 0, 0, 0, 0, 0, None, None, 0)
    assert score([]) == Measures(0, 0, 0, 0, None, None, None, None, None)


def made_up(narration, chance):
    """Some of each cue's words, at about its time."""
    for cue in chance.sample(narration.cues, len(narration.cues) // 2):
        start = max(0, cue.start + chance.uniform(-40, 40))
        some = " ".join(word for word in cue.text.split() if chance.random() < 0.7)
        yield step(
            start,
            start + chance.uniform(1, 30),
            chance.choice([some, some, some, None]),
            kind=chance.choice(["action", "action", "observation"]),
            safety=chance.choice([None, Note(text=cue.text)]),
            flags=chance.choice([[], [Notice(code="doubt", message="Check it.")]]),
        )


@pytest.mark.parametrize("name", ["cooking", "howto", "unscored"])
def test_they_agree_with_the_tool_that_defines_them(shared_data, name):
    tool = runpy.run_path(str(shared_data.parent / "tools" / "score-narration"))
    path, chance = shared_data / "narration" / f"{name}.jsonl.gz", random.Random(0)
    rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    videos = [
        (row, narration, list(made_up(narration, chance)))
        for row, narration in list(zip(rows, read_set(path, None, None), strict=True))[:20]
    ]
    # Each alone too, where rounding hides less.
    for some in [videos, *([video] for video in videos)]:
        theirs = tool["score"]([(row, [s.model_dump() for s in own]) for row, _, own in some])
        assert asdict(score((narration, own) for _, narration, own in some)) == theirs
    theirs = tool["score"]([(row, tool["copied"](row)) for row, _, _ in videos])
    assert asdict(score((narration, copied(narration)) for _, narration, _ in videos)) == theirs
