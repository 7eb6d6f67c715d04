import csv
import io

import pytest

from stepnote.exports.wording import FAILED_STEP
from stepnote.media.steps import read_steps
from tests.exports.written import lesson, saying, written


def rows(document):
    text = written("csv", document).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def test_a_row_holds_the_whole_step(document):
    assert rows(document)[1] == {
        "step": "2",
        "start_seconds": "9.25",
        "end_seconds": "17",
        "time": "0:09–0:17",
        "kind": "action",
        "audience": "everyone",
        "equipment": "",
        "check": "",
        "instruction": "Cover the cabbage with boiling water.",
        "procedure": "Cover the chopped cabbage with 200 mL of water at 100 °C.",
        "safety": "Boiling water can scald.",
        "safety_sources": "The video's narration",
        "principle": "The pigment dissolves in water.",
        "principle_sources": "Anthocyanin — Test fixture (model-written) — "
        "https://example.org/Anthocyanin_%28pigment%29",
        "status": "Draft",
    }
    assert rows(document)[2]["check"] == f"{FAILED_STEP} The model gave no usable reply."


def test_excel_is_told_that_it_is_utf_8(document):
    assert written("csv", document).startswith(b"\xef\xbb\xbfstep,")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-5 °C", "@SUM(A1)", "\t =1+1", "\r=1", "＝1+1"])
def test_no_cell_is_a_formula(text):
    document = saying(text)
    document.steps[0].kind = text
    cells = [cell for row in rows(document) for cell in row.values() if text.strip() in cell]
    assert cells and all(cell.startswith(("'", "More ")) for cell in cells)


def test_it_reads_back_as_a_file_of_steps(document, tmp_path):
    document.steps[0].instruction = 'Say "a; b | c",\tthen 1:05 酸.'
    (tmp_path / "a.csv").write_bytes(written("csv", document))
    assert [(s.start, s.end, s.text) for s in read_steps(tmp_path / "a.csv", 3700)] == [
        (0, 4, 'Say "a; b | c", then 1:05 酸.'),
        (9.25, 17, "Cover the cabbage with boiling water."),
        (17, 25, None),
        (3600, 3661.5, "The liquid turns pink at pH < 4."),
    ]


def test_its_seconds_are_never_taken_for_minutes(tmp_path):
    (tmp_path / "a.csv").write_bytes(written("csv", lesson(1.05, duration=2.3)))
    assert [(s.start, s.end) for s in read_steps(tmp_path / "a.csv", 600)] == [(1.05, 2.3)]
