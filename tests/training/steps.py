"""Labelled steps, written for these tests."""

from dataclasses import replace

from stepnote.knowledge.passage import Passage
from stepnote.training.examples import Commentary, Example, Scored

FIZZ = Passage(id="1", title="Fizz", kind="principle", text="Acid frees carbon dioxide from chalk.")
EYES = Passage(id="2", title="Acid", kind="safety", text="Acid burns the eyes, so wear goggles.")
TIDES = Passage(id="3", title="Tides", kind="principle", text="The moon pulls on the sea.")

ROUTINE = Example(
    id="a-1",
    video="a",
    is_held_out=False,
    labelled_by="model",
    title="Chalk",
    history=(),
    instruction="Label the jar.",
    narration="Label the jar.",
    commentary=Commentary("Label the jar."),
)
POURING = replace(
    ROUTINE,
    id="a-2",
    history=("Label the jar.",),
    instruction="Add 5 mL of acid.",
    narration="Add 5 mL of acid.",
    commentary=Commentary(
        "Add 5 mL of acid.", FIZZ.text, "Wear goggles, since acid burns the eyes."
    ),
    passages=(Scored(FIZZ, 5), Scored(EYES, 3), Scored(TIDES, 2)),
)


def with_notes(example, **notes):
    return replace(example, commentary=replace(example.commentary, **notes))
