"""Who a given step is for."""

import pytest

from stepnote.annotator.inputs import read_files
from stepnote.errors import InputError
from stepnote.media.steps import read_steps, steps_from
from tests.stack import lesson


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "steps").write_text(text, encoding="utf-8")
        return [(step.text, step.audience) for step in read_steps(tmp_path / "steps", 60)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "start,text,audience\n5,Rinse\n9,Pour,teacher",
        "Audience;Start;What\nPupils;5;Rinse\n Teacher only ;9;Pour",
        "start,audience,text\n5,everyone,Rinse\n9,everyone,[Teacher only] Pour",
        '[{"start": 9, "text": "Pour", "audience": "TEACHER"}, {"start": 5, "text": "Rinse"}]',
        "0:05 Rinse\n0:09 [teacher-only] Pour",
        "Rinse 0:05\n[Teacher only] Pour 0:09",
    ],
)
def test_a_field_or_a_mark_makes_a_step_the_teachers(read, text):
    assert read(text) == [("Rinse", "everyone"), ("Pour", "teacher")]


def test_the_audience_is_never_taken_for_the_text(read):
    assert read("start,audience\n5,teacher") == [(None, "teacher")]


def test_a_chapter_that_holds_a_teachers_step_is_the_teachers(read):
    text = "Rinse / [Teacher only] Pour"
    assert read(f"0:05 {text}") == [(text, "teacher")]


@pytest.mark.parametrize("audience", ["teachr", "not pupils", True, 0, ["teacher"]])
def test_an_unknown_audience_is_refused(audience):
    with pytest.raises(InputError, match=r"step 1: the audience .* write teacher or everyone"):
        steps_from([{"start": 5, "audience": audience}], 60)


def test_the_pipeline_is_given_it(tmp_path):
    (tmp_path / "a.mp4").write_bytes(lesson.video())
    files = read_files(tmp_path / "a.mp4", [{"start": 1, "audience": "teacher"}], None)
    assert [span.audience for span in files.steps] == ["teacher"]
