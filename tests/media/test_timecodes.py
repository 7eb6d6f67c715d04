import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepnote.media.timecodes import format_time, parse_time


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("65", 65),
        (" 65,5 ", 65.5),
        ("1:05", 65),
        ("75:00", 4500),
        ("1:02:03.25", 3723.25),
        ("00:01:05,500", 65.5),
        ("１：０５", 65),
        ("1m5s", 65),
        ("1 h 2 min 3 sec", 3723),
    ],
)
def test_times(written, seconds):
    assert parse_time(written) == seconds


@pytest.mark.parametrize("written", ["", "-1", "nan", "inf", "1e3", "1:75", "1:5", "1:60:00", "s"])
def test_not_times(written):
    assert parse_time(written) is None


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 100_000))
def test_a_formatted_time_reads_back(seconds):
    assert parse_time(format_time(seconds)) == pytest.approx(seconds, abs=0.051)
