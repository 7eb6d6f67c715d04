import html

import webvtt
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stepnote.document import Approval, Document, Step
from tests.exports.written import renderer

render = renderer("chapters-vtt")


def chapters(document):
    cues = webvtt.from_string(render(document))
    return [(cue.start, cue.end, html.unescape(cue.text)) for cue in cues]


def test_each_step_is_a_chapter_that_says_what_it_is(document):
    assert chapters(document) == [
        ("00:00:00.000", "00:00:04.000", "Topic: What an indicator is."),
        ("00:00:09.250", "00:00:17.000", "Cover the cabbage with boiling water."),
        ("00:00:17.000", "00:00:25.000", "[Check] No instruction could be written for this step."),
        ("01:00:00.000", "01:01:01.500", "Observation: The liquid turns pink at pH < 4."),
    ]


def test_only_a_draft_says_so(document):
    assert "\n\nNOTE Draft." in render(document)
    document.approval = Approval(by="Ann", at="2026-01-05T10:00:00Z")
    assert "Draft" not in render(document)


def test_rounding_leaves_no_chapter_empty_or_overlapping():
    steps = [
        Step(id="a", start=1, end=1.0001, instruction="A"),
        Step(id="b", start=1.0001, end=2, instruction="B"),
    ]
    assert chapters(Document(title="", duration=2, steps=steps)) == [
        ("00:00:01.000", "00:00:01.001", "A"),
        ("00:00:01.001", "00:00:02.000", "B"),
    ]


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet="<>&-;b/ \n\r\u2028酸").filter(str.strip))
@example("2H2 + O2 --> 2H2O\n\n00:09.000 --> 00:10.000\n<b>&amp;</b>")
def test_any_text_stays_one_chapter_title(text):
    step = Step(id=text, start=0, end=1, instruction=text)
    (chapter,) = chapters(Document(title=text, duration=1, steps=[step]))
    assert chapter[2] == " ".join(text.split())
