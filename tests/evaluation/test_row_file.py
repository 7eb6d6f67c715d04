import json

import pytest

from stepnote.errors import InputError
from stepnote.evaluation.row_file import read_rows
from stepnote.evaluation.rows import Row


def line(**changes):
    fields = {"video": "v", "step": 1, "reference": "Heat to 80 °C.", "prediction": "Heat it."}
    return json.dumps(fields | changes, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def read(*lines, encoding="utf-8"):
        path = tmp_path / "rows.jsonl"
        path.write_bytes("\n".join(lines).encode(encoding))
        return read_rows(path)

    return read


def test_every_field(read):
    text = line(
        video=7,
        reference=["Heat.", " ", "Warm."],
        prediction=None,
        reference_safety="Wear goggles.",
        prediction_safety=None,
        reference_span=[0, 2.5],
        prediction_span=[1, 3],
        comment="ignored",
    )
    assert read(text) == [Row("7", ("Heat.", "Warm."), None, True, False, (0, 2.5), (1, 3))]


@pytest.mark.parametrize("steps", [[10, 2, 1], ["10", 2, 1.5], ["s10", "s2", "s1"]])
def test_steps_are_put_in_order_within_their_video(read, steps):
    lines = [line(video=v, step=s, prediction=f"{v}{s}") for s in steps for v in "ba"]
    assert [row.text for row in read(*lines)] == [f"{v}{s}" for v in "ba" for s in steps[::-1]]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"\r\n{line()}\r\n\r\n{line(step=2)}\r\n", "utf-8-sig"),
        (f"{line()}\n{line(step=2)}", "utf-16"),
        (f"{line()}\n{line(step=2)}", "cp1252"),
        (f"{line()}{line(step=2)}", "utf-8"),
        (json.dumps([json.loads(line(step=n)) for n in (1, 2)], indent=2), "utf-8"),
    ],
)
def test_other_ways_to_save_the_same_rows(read, text, encoding):
    assert read(text, encoding=encoding) == [Row("v", ("Heat to 80 °C.",), "Heat it.")] * 2


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('"a\u2028b"', "a\nb"),
        ('"5\xa0g\\u0000"', "5 g"),
        ("NaN", None),
        (r'"cut \ud83d"', "cut ?"),
        ('"  "', ""),
    ],
)
def test_odd_predictions(read, written, expected):
    assert read(line().replace('"Heat it."', written))[0].prediction == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<Narration>\nHeat.\n<Safety>\nWear goggles.", True),
        ("<Narration>\nHeat.\n<Safety>\n \n<Principle>\nIt boils.", False),
        ("<Narration>\nHeat.\n<Safety></Safety>", False),
        ("<Narration>\nHeat.", False),
        ("Heat, for safety.", None),
    ],
)
def test_expstars_tags_say_whether_there_is_a_safety_note(read, text, expected):
    (row,) = read(line(reference=text, prediction=text))
    assert (row.reference_safety, row.prediction_safety) == (expected, expected)


def test_a_found_step_may_have_no_reference(read):
    assert read(line(reference=None, prediction_span=[0, 1]))[0].references == ()


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (line()[:-9], "not JSON, or is cut short"),
        ("video,step,reference,prediction", "not JSON"),
        (line()[:-1] + ",}", "no comma before the closing brace"),
        ('"text"', "not a JSON object"),
        ('{"video": "v", "step": 1, "reference": "x", "predicted": "x"}', 'no "prediction"'),
        (line()[:-1] + ', "step": 5}', '"step" is there twice'),
        (line(step="0"), "same video and step as line 1"),
        (line(video=None), '"video" is null'),
        (line(step=True), '"step" is true'),
        (line(reference=" "), '"reference" is empty'),
        (line(reference=[1]), '"reference" is [1]'),
        (line(prediction=["a", "b"]), "give one text"),
        (line(prediction_safety="false"), '"prediction_safety" is "false"'),
        (line(reference_safety=0.4), '"reference_safety" is 0.4'),
        (line(reference_span=[5, 2]), "the start first"),
        (line(reference_span=["0:05", "0:09"]), "in seconds"),
        (line(prediction_span=[0, float("inf")]), '"prediction_span" is [0, Infinity]'),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, bad, complaint):
    with pytest.raises(InputError, match=r"rows\.jsonl, line 3: ") as caught:
        read(line(step=0), "", bad, line(step=9))
    assert complaint in str(caught.value)


@pytest.mark.parametrize("text", ["", "\n\n", "[]"])
def test_an_empty_file(read, text):
    with pytest.raises(InputError, match="has no rows"):
        read(text)
