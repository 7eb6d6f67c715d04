"""Real narration that people labelled, with our marks for some of it. Its words are not ours."""

from pathlib import Path

from stepnote.errors import InputError
from stepnote.narrations import Narration, read_narrations
from stepnote.training.reader.marks import Talk, Word, read_marked

SETS = ("cooking", "howto")

_MARKS = Path(__file__).with_name("narration-marks.txt")  # marked talk with `_` for each word


def real_talk(folder: Path) -> list[Talk]:
    marks = dict(read_marked(_MARKS))
    return [
        _talk(narration, marks.get(narration.id))
        for name in SETS
        for narration in read_narrations(folder / f"{name}.jsonl.gz")
        if narration.part == "training"
    ]


def _talk(narration: Narration, marks: Talk | None) -> Talk:
    words = [
        Word(text, {"key": cue.is_action}, begins_cue=place == 0)
        for cue in narration.cues
        for place, text in enumerate(cue.text.split())
    ]
    if marks and len(marks) != len(words):
        raise InputError(f"The narration {narration.id} is not the one that was marked.")
    for word, marked in zip(words, marks or [], strict=False):
        word.answers |= marked.answers
    return words
