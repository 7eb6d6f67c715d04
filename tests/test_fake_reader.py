"""The pipeline's tests are only as good as the tags that they are given."""

import numpy as np
import pytest

from stepnote.reader.tags import HEADS, NEW_LINE, Role, Tags
from stepnote.training.reader.marks import marked_clause
from tests.fakes.reader import FakeReader

TALK = """
# crystals
O Right, @Priya, sit down.
S Now I'm [*tipping in] ~five grams,~ sorry, ^two grams^ [of the <copper oxide>]
+ and we'll [stir it.]
S! Then {add} [a splash of <acid>.]
"""
MARKED = [word for line in TALK.strip().splitlines()[1:] for word in marked_clause(line)]
WORDS = [word.text for word in MARKED]


def roles(tags):
    return [
        role for role, opens in zip(tags.best("role"), tags.best("opens"), strict=True) if opens
    ]


def test_every_window_of_marked_talk_gets_its_marks():
    reader, cued = FakeReader(TALK), [NEW_LINE + word for word in WORDS]
    whole = reader.rows(WORDS)
    for place, word in enumerate(MARKED):
        assert {head: Tags(whole).best(head)[place] for head in word.answers} == word.answers
    assert all(np.allclose(Tags(whole).odds(head).sum(axis=1), 1) for head in HEADS)
    for start in range(len(WORDS)):
        for end in range(start + 2, len(WORDS) + 1):
            np.testing.assert_array_equal(reader.rows(cued[start:end]), whole[start:end])


def test_other_text_around_marked_talk_is_read_naively():
    words = ["Hello", "there.", *WORDS, "Now", "I'm", "done."]
    rows = FakeReader(TALK).rows(words)
    np.testing.assert_array_equal(rows[2:-3], FakeReader(TALK).rows(WORDS))
    np.testing.assert_array_equal(rows[-3:], FakeReader().rows(words[-3:]))


def test_a_naive_sentence_is_one_kept_clause_with_the_role_of_its_opening():
    text = "Thanks all! Don't touch it. It turns pink. Because it is acid. Thread it, then pull."
    tags = Tags(FakeReader().rows(text.split()))
    assert roles(tags) == [Role.CHATTER, Role.WARNING, Role.RESULT, Role.REASON, Role.STEP]
    assert all(tags.best("kept"))


@pytest.mark.parametrize(("last", "clauses"), [("jug.", 1), ("jug", 2)])
def test_a_cue_ends_a_sentence_only_in_talk_with_no_stops(last, clauses):
    words = [f"{NEW_LINE}pour", "it", f"{NEW_LINE}into", "a", last]
    assert len(roles(Tags(FakeReader().rows(words)))) == clauses


def test_a_description_of_a_picture_is_a_step_with_a_plain_verb():
    tags = Tags(FakeReader().rows(["The", "person", "is", "holding", "it."]))
    assert roles(tags) == [Role.STEP]
    assert (tags.best("kept"), tags.best("plain")) == ([0, 0, 0, 1, 1], [0, 0, 0, 1, 0])


@pytest.mark.parametrize("marked", ["", "S [Pour it.]"])
def test_a_clause_can_have_mixed_odds(marked):
    reader = FakeReader(marked, odds={"Pour it.": {Role.STEP: 0.75, Role.NOT_MEANT: 0.25}})
    odds = Tags(reader.rows(["Stir.", "Pour", "it."])).odds("role")
    assert list(odds[:, Role.NOT_MEANT]) == [0, 0.25, 0.25]
