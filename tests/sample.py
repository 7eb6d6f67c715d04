"""The demo video, and what a teacher would ask of its steps."""

import json
from pathlib import Path

import pytest

VIDEO = Path(__file__).parent.parent / "samples" / "red-cabbage.mp4"
REFERENCE = json.loads(VIDEO.with_suffix(".reference.json").read_text(encoding="utf-8"))
ACTIONS = [
    ("chop", "cabbage"),
    ("cover", "200", "boiling water"),
    ("soak", "minutes"),
    ("filter", "beakers"),
    ("add", "vinegar", "first"),
    ("stir", "baking soda", "second"),
]


def check_steps(document):
    actions = [step for step in document.steps if step.kind == "action"]
    assert len(actions) == len(ACTIONS), [step.instruction for step in document.steps]
    for step, words, expected in zip(actions, ACTIONS, REFERENCE["steps"], strict=False):
        assert all(word in step.instruction.lower() for word in words), step.instruction
        assert step.start == pytest.approx(expected["start"], abs=1.5), step.instruction
    assert "cabbage" in document.title.lower()
    assert "burn" in actions[1].safety.text
    assert any("pH" in step.principle.text for step in document.steps if step.principle)
    notes = [note for step in document.steps for note in (step.principle, step.safety) if note]
    assert all(note.sources and all(source.quote for source in note.sources) for note in notes)
    assert "watching" not in " ".join(step.instruction for step in document.steps)
    assert "model_failed" not in [flag.code for step in document.steps for flag in step.flags]
