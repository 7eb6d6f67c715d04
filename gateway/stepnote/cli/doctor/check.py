"""One line of the report. Only a FAIL changes the exit status."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    status: Literal["ok", "note", "FAIL"]
    subject: str
    finding: str
