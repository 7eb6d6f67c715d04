import contextlib
import csv
import io
import json
from dataclasses import astuple
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepnote.document import Document, Step
from stepnote.errors import InputError
from stepnote.media.steps import read_steps, steps_from

OPEN = [(5, 65, "Rinse, then dry"), (65, 120, "Add 5 mL")]
CLOSED = [(5, 20.5, "Rinse, then dry"), (65, 80, "Add 5 mL")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("steps") / "steps.dat"

    def read(text, duration=120):
        path.write_bytes(text.encode())
        return [astuple(step)[:3] for step in read_steps(path, duration)]

    return read


@pytest.mark.parametrize(
    "line",
    [
        "{time} {text}",
        "00:0{time} {text}",
        "{n}. ({time}) - {text}",
        "{n} {time} {text}",
        "Step {n}: {time} {text}",
        "[{time}] {text}",
        "- {time}: {text}",
        "• {time} – {text}",
        "⏱️ {time} | {text}",
        "* **{time}** {text}",
        "[{time}](https://example.org/v?t=5) {text}",
        "{time}\t{text}",
        "{time},{text}",
        "{time},000 {text}",
        "{time}\n{text}",
        "{text} {time}",
        "{n}. {text} - {time}",
        "{text} ({time})",
        "{text}, {time}",
        "{n};{time};{text}",
        '{n},{time},"{text}"',
        "Step {n}\t{time}\t{text}",
    ],
)
@pytest.mark.parametrize("frame", ["{}", "My lab, part 2\n\nChapters:\n{}\n\nThanks for watching!"])
def test_one_step_a_line(read, line, frame):
    rows = [(1, "0:05", "Rinse, then dry"), (2, "1:05", "Add 5 mL")]
    text = "\n".join(line.format(n=n, time=time, text=text) for n, time, text in rows)
    assert read(frame.format(text)) == OPEN


@pytest.mark.parametrize(
    "text",
    [
        '[{"Start": "1:05", "Title": "Add 5 mL"}, {"start": 5, "label": "Rinse, then dry"}]',
        'Time,Step\n0:05,"Rinse, then dry"\n1:05,Add 5 mL',
        "Step,Timestamp,What to do\n1,0:05,Rinse, then dry\n2,1:05,Add 5 mL",
        "Step;Time;Temp\nRinse, then dry;0:05;20\nAdd 5 mL;1:05;90",
        "Zeit;Schritt\n5;Rinse, then dry\n65;Add 5 mL",
        "1;5;Rinse, then dry\n2;65;Add 5 mL",
        '```json\n[{"start": 5, "text":"Rinse, then dry"}, {"start": 65, "text":"Add 5 mL"}]\n```',
        "5s Rinse, then dry\n1m5s Add 5 mL",
        "0:05 Rinse,\n   then dry\n\n# Part two\n1:05 Add 5 mL",
        "0:05 Rinse, then dry\nAdd 5 mL 1:05",
        "0：05 Rinse, then dry\n1：05 Add 5 mL",
    ],
)
def test_a_missing_end_is_the_next_start_or_the_duration(read, text):
    assert read(text) == OPEN


@pytest.mark.parametrize(
    "text",
    [
        "0:05-0:20.5 Rinse, then dry\n1:05 to 1:20 Add 5 mL",
        "0:05 0:20.5 Rinse, then dry\n1:05 1:20 Add 5 mL",
        "0:05 --> 0:20.5 Rinse, then dry\n1:05 --> 1:20 Add 5 mL",
        "Rinse, then dry (0:05 – 0:20.5)\nAdd 5 mL (1:05 – 1:20)",
        'start,end,text\n5,20.5,"Rinse, then dry"\n65,80,Add 5 mL\n',
        'start , end , text\n5 , 20.5 , "Rinse, then dry" \n65 , 80 , Add 5 mL\n',
        "sep=;\nLab 3;;\n;;\nSTART;END;TEXT\n5;20,5;Rinse, then dry\n;;\n65;80;Add 5 mL\n",
        "#\tTitle\tStart time\tEnd time\tBy\n1\tRinse, then dry\t5\t20.5\tA\n2\tAdd 5 mL\t65\t80\t",
        "5.000000\t20.500000\tRinse, then dry\n65.000000\t80.000000\tAdd 5 mL",
        "1;0:05;0:20,5;Rinse, then dry\n2;1:05;1:20;Add 5 mL",
        "Start;Ende;Was\n5;20,5;Rinse, then dry\n65;80;Add 5 mL",
        "Start;Ende;Text\n5;20,5;Rinse, then dry\n65;80;Add 5 mL",
        "start_ms;duration_ms;text\n5000;15500;Rinse, then dry\n65000;15000;Add 5 mL",
        "| Time | Step |\n|---|---|\n| 0:05-0:20.5 | Rinse, then dry |\n| 1:05-1:20 | Add 5 mL |",
        "WEBVTT\n\ns1\n00:05.000 --> 00:20.500\nRinse,\nthen dry\n\n01:05.000 --> 01:20.000\n"
        "Add <b>5</b> mL",
        "1\n00:00:05,000 --> 00:00:20,500\nRinse, then dry\n\n"
        "2\n00:01:05,000 --> 00:01:20,000\nAdd 5 mL",
    ],
)
def test_steps_with_ends(read, text):
    assert read(text) == CLOSED


def test_a_stepnote_document(read):
    steps = [Step(id=f"s{a}", start=a, end=b, instruction=text) for a, b, text in CLOSED]
    assert read(Document(title="Lab", duration=120, steps=steps).model_dump_json()) == CLOSED


@pytest.mark.parametrize("text", ["0:05\n1:05", "start\n5\n65", "step,start\n1,5\n2,65"])
def test_text_is_optional(read, text):
    assert read(text) == [(5, 65, None), (65, 120, None)]


@pytest.mark.parametrize(
    "words", ["Dilute 1:10", "1:10 dilution", "-20 °C freezer", "5 mL, 2, 3", "10 s of shaking"]
)
@pytest.mark.parametrize("line", ["{} {}", "{1} {0}"])
def test_numbers_in_the_text_stay_text(read, line, words):
    text = "\n".join(line.format(*row) for row in [("0:05", "Rinse"), ("0:30", words)])
    assert read(text) == [(5, 30, "Rinse"), (30, 120, words)]


def test_rounded_times_are_trimmed(read):
    assert read("start,end\n0,10.04\n10,121") == [(0, 10, None), (10, 120, None)]


def test_decimals_are_seconds_when_nothing_else_fits_or_the_header_says_so(read):
    assert read("start\n1.05\n30.15")[0][0] == 1.05
    assert read("start (s)\n0.30\n1.05")[1][0] == 1.05
    assert read('[{"start": 1.05}]')[0][0] == 1.05


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0:05 a\n2:00 b", 'line 2: the start "2:00" is past the video.s end at 2:00'),
        ("0:05-3:00 a", 'line 1: the end "3:00" is past'),
        ("0:05-0:30 a\n0:20 b", 'line 2: .*"0:20" but line 1 ends at 0:30'),
        ("0:05 a\n0:05 b", "line 2: .*line 1 also starts"),
        ("0:30-0:10 a", 'line 1: with the end "0:10"'),
        ("start,text\n0:00:00,a\n1:05:00,b", 'line 3: .*"1:05:00".*spreadsheet.*write 0:01:05'),
        ("start,text\n0.00,a\n1.05,b", 'line 3: "1.05" .*write 1:05 or 1.05s'),
        ("0:10;a\n1,05;b", 'line 2: "1,05" .*write 1:05'),
        ("start (min),text\n1.30,a", 'line 2: the start "1.30'),
        ("0.00 a\n1.05 b", 'line 1: "0.00 a" has no time'),
        ("0:05 a\n0:75 b\n1:30 c", 'line 2: "0:75 b"'),
        ("0;05 a\n0:30 b", 'line 1: "0;05 a"'),
        ("0:05-0:75 a", 'line 1: "0:05-0:75 a"'),
        ("-0:05 a\n0:30 b", 'line 1: "-0:05 a"'),
        ("0:05 a\nDry it\n1:30 c", 'line 2: "Dry it" has no time'),
        ("0:05 a\n1:30 b\nDry it", 'line 3: "Dry it" has no time'),
        ("Dilution 1:10\n0:05 a\n1:30 b", 'line 1: .*"1:10"'),
        ("start,text\n5,a\n,b", "line 3: the step has no start"),
        ("start,text\n#REF!,a\n9,b", 'line 2: the start "#REF!"'),
        ("start,text\n-5,a", 'line 2: the start "-5" is not a time'),
        ("soon,a\n0:30,b\n0:40,c\nlater,d", 'line 4: the start "later"'),
        ("0:O5,a\n0:30,b\n0:40,c", 'line 1: the start "0:O5"'),
        ("start,end,text\n2,5,6,5,a", "line 2: the row has more cells"),
        ("2,5,6,5,a\n7,5,9,5,b", "line 1: .*header row"),
        ('start,text\n5,"a\n9,b', "line 2: .*quote"),
        ('[{"start": NaN}]', 'step 1: the start "nan"'),
        ('[{"start": true}]', 'step 1: the start "True"'),
        ('[{"start": 1, "text": ["a"]}]', "step 1: the text"),
        ('[{"start": 1},\n]', "line [12]: the JSON is not valid"),
        ('// exported\n// today\n[{"start": 1}]', "line 1: .*no comments"),
        ("[5, 65]", "step 1: 5 is not a step"),
        ('{"title": "Lab"}', "no list of steps"),
        pytest.param("[" * 100_000, "no list of steps", id="nested"),
        pytest.param("1," * 20_000, "limit of 16,384 cells", id="wide"),
        ("[]", "no timed steps"),
        ("Rinse the flask.", "no timed steps"),
        ("", "no timed steps"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=rf"steps\.dat.*{message}"):
        read(text)


@pytest.mark.parametrize("line", ["{0}:00 a\n", "{0}:00,a\n", "{0}:00.0 --> {0}:01.0\na\n\n"])
def test_the_limit_on_steps(read, line):
    assert len(read("".join(map(line.format, range(1000))), 100_000)) == 1000
    with pytest.raises(InputError, match="limit of 1,000 steps"):
        read("".join(map(line.format, range(1001))), 100_000)


def test_steps_from_python():
    rows = [{"start": "1:05", "end": None, "text": "Add 5 mL"}, {"start": 5, "text": OPEN[0][2]}]
    assert [astuple(step)[:3] for step in steps_from(rows, 120)] == OPEN
    with pytest.raises(InputError, match='step 2: the start "-1"'):
        steps_from([{"start": 0}, {"start": -1}], 120)


WORDS = st.lists(st.text('aé水5,;|"<:#', min_size=1), max_size=3).map(
    lambda w: " ".join(["Do", *w])
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(0, 119), WORDS, min_size=1), st.sampled_from(",;\t|"))
def test_written_steps_read_back(read, steps, separator):
    expected = [(a, b, steps[a]) for a, b in pairwise([*sorted(steps), 120])]
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("start", "text"), *steps.items()])
    assert read(table.getvalue()) == expected
    assert read(json.dumps([{"start": a, "text": text} for a, text in steps.items()])) == expected


PIECES = ["\n", "\n", ",", ";", " ", "-", '"', "0:05", "1:05", "1", "30", "a", "start", "end", "["]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_gives_ordered_steps_or_an_input_error(read, pieces):
    with contextlib.suppress(InputError):
        steps = read("".join(pieces))
        times = [time for start, end, _ in steps for time in (start, end)]
        assert [0, *times, 120] == sorted([0, *times, 120])
        assert all(start < end for start, end, _ in steps)
