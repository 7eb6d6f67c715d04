"""What the reader is taught."""

import random

import pytest

from stepnote.document import Approval, Cue, Document, Note, Source, Step, Transcript
from stepnote.errors import InputError
from stepnote.reader.tags import HEADS, INSERTIONS, MOST_WORDS, NEW_LINE, Item, Repair, Role
from stepnote.training.reader.batches import epoch
from stepnote.training.reader.corrections import approved_talk
from stepnote.training.reader.marks import marked_clause, read_marked, written_talk
from stepnote.training.reader.narration import real_talk


def having(words, head, answer=True):
    return " ".join(word.text for word in words if word.answers.get(head) == answer)


def test_marks_become_answers_and_leave_the_words_as_they_were_said():
    words = marked_clause("S! Now, @Sam, I'm [*adding] ~five,~ no, ^two^ [drops of <iron oxide>.]")
    assert (
        having(words, "role", Role.STEP)
        == "Now, Sam, I'm adding five, no, two drops of iron oxide."
    )
    assert having(words, "kept") == "adding five, two drops of iron oxide."
    assert (having(words, "repair", Repair.SLIP), having(words, "repair", Repair.FIX)) == (
        "five,",
        "two",
    )
    assert (having(words, "item", Item.FIRST), having(words, "item", Item.LATER)) == (
        "iron",
        "oxide.",
    )
    assert (having(words, "plain"), having(words, "private")) == ("adding", "Sam,")
    assert having(words, "teacher", False) == ""


def test_an_insertion_goes_to_the_next_kept_word():
    words = marked_clause("S {make sure} so [the lid is on]")
    assert having(words, "insert", INSERTIONS.index("make sure")) == "the"


@pytest.mark.parametrize("line", ["S [Add it", "Q Add it", "S Add] it", "S {stir} [it]", "Add it"])
def test_a_wrong_mark_is_refused_with_its_file(tmp_path, line):
    (path := tmp_path / "own.txt").write_text(f"# ours\n{line}\n")
    with pytest.raises(InputError, match=r"own\.txt.*wrongly marked"):
        list(read_marked(path))


def test_an_epoch_has_the_shipped_talk_with_its_frames_filled_in_windows_that_fit():
    talks = written_talk()
    windows = [window for batch in epoch(talks, random.Random(0)) for window in batch]
    assert sum(map(len, windows)) > sum(map(len, talks)) > 50_000
    assert max(map(len, windows)) <= MOST_WORDS
    words = [word for window in windows for word in window]
    assert all(word.text.removeprefix(NEW_LINE) not in ("", "…") for word in words)
    assert all(0 <= n < HEADS[head] for word in words for head, n in word.answers.items())


def test_the_marks_fit_the_real_narration_and_only_its_training_part(shared_data):
    talks = real_talk(shared_data / "narration")
    assert len(talks) == 180 + 23
    assert sum("role" in talk[0].answers for talk in talks) > 150


def test_an_approved_document_teaches_only_what_the_teacher_settled():
    said = ["Like and subscribe.", "So now I light the burner.", "It can burn you.", "Bung it in."]
    cues = [Cue(start=5 * n, end=5 * n + 3, text=text) for n, text in enumerate(said)]
    warning = Note(text=said[2], sources=[Source(kind="narration", quote=said[2])])
    steps = [
        Step(
            id="a",
            start=5,
            end=14,
            instruction="Light the burner.",
            audience="teacher",
            safety=warning,
        ),
        Step(id="b", start=15, end=19, instruction="Lower the tube into the water."),
    ]
    approval, transcript = Approval(by="A teacher", at="2026-01-01"), Transcript(cues=cues)
    words = approved_talk(
        Document(title="T", duration=20, steps=steps, transcript=transcript, approval=approval)
    )
    assert having(words, "role", Role.CHATTER) == said[0]
    assert having(words, "role", Role.STEP) == having(words, "teacher") == "light the burner."
    assert having(words, "role", Role.WARNING) == said[2]
    assert [word.answers for word in words[-3:]] == [{}, {}, {}]
