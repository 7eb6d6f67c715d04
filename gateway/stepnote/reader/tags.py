"""What the reader says of each word. Its weights depend on the order of everything here."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

NEW_LINE = "| "  # before a word that begins a cue, which is all the punctuation that some have
MOST_WORDS = 120  # read at once


class Role(IntEnum):
    CHATTER = 0
    STEP = 1
    DETAIL = 2  # of the step before: an amount, a time, a setting
    LIMIT = 3  # on the step before: a condition, or a caution about the work
    WARNING = 4
    RESULT = 5
    REASON = 6
    NOT_MEANT = 7
    EQUIPMENT = 8


class Repair(IntEnum):
    NONE = 0
    SLIP = 1
    FIX = 2


class Item(IntEnum):
    NONE = 0
    FIRST = 1
    LATER = 2


MOVED_VERB = "^"
INSERTIONS = ("", MOVED_VERB, "add", "put", "use", "keep", "make sure", "if")
STOPS = ("", ",", ".")

# Each question, and how many answers it has.
HEADS = {
    "role": len(Role),
    "opens": 2,  # a clause
    "joins": 2,  # of a step, the one before; of a limit, the step after it and not before
    "teacher": 2,
    "kept": 2,
    "repair": len(Repair),
    "plain": 2,  # a verb that takes its plain form
    "insert": len(INSERTIONS),
    "item": len(Item),
    "private": 2,  # a name, or swearing
    "stop": len(STOPS),
    "key": 2,  # people noted its sentence as an action; it only helps the training
}
COLUMNS = {
    name: slice(*edges)
    for name, edges in zip(HEADS, pairwise(accumulate(HEADS.values(), initial=0)), strict=True)
}
WIDTH = sum(HEADS.values())


@dataclass(frozen=True)
class Tags:
    """The probability of each answer to each question, with a row for each word."""

    rows: NDArray[np.float32]

    def __getitem__(self, words: slice) -> "Tags":
        return Tags(self.rows[words])

    def odds(self, head: str) -> NDArray[np.float32]:
        return self.rows[:, COLUMNS[head]]

    def yes(self, head: str) -> NDArray[np.float32]:
        return self.odds(head)[:, 1]

    def best(self, head: str) -> list[int]:
        return [int(answer) for answer in self.odds(head).argmax(axis=1)]
