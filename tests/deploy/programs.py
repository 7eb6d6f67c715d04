"""The programs that these tests need."""

import pytest

from tests.stack.stores import find


def need(*programs):
    """The first one's path."""
    if absent := [program for program in programs if not find(program)]:
        pytest.skip(f"{' and '.join(absent)} must be installed; see docs/testing.md")
    return find(programs[0])
