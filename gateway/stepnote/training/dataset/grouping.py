"""Groups fragments into steps. The model proposes; code holds it to one unbroken sequence."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from stepnote.document import Cue
from stepnote.training.dataset import prompts
from stepnote.training.dataset.labeller import Labeller, Line

_AT_ONCE = 100  # fragments


class Group(BaseModel):
    """Fragments are numbered from 1, and `last` is one of the group's."""

    first: int
    last: int
    kind: Literal["action", "observation", "chatter"]
    instruction: Line | None = Field(default=None, max_length=500)
    procedure: Line | None = Field(default=None, max_length=4000)


class _Answer(BaseModel):
    groups: list[Group]


def check_groups(groups: Sequence[Group], first: int, last: int) -> None:
    """Raises ValueError unless they use each fragment from `first` to `last` once, in order."""
    expected = first
    for group in groups:
        if group.first != expected:
            raise ValueError(f"a group starts at fragment {group.first} in place of {expected}")
        if not group.first <= group.last <= last:
            raise ValueError(f"the group from fragment {group.first} cannot end at {group.last}")
        if group.kind != "chatter" and not (group.instruction and group.procedure):
            raise ValueError(f"the step from fragment {group.first} needs both of its texts")
        expected = group.last + 1
    if expected <= last:
        raise ValueError(f"fragment {expected} is in no group")


async def group(
    labeller: Labeller, heading: Sequence[str], fragments: Sequence[Cue]
) -> list[Group]:
    groups: list[Group] = []
    while (first := groups[-1].last + 1 if groups else 1) <= len(fragments):
        last = min(first + _AT_ONCE - 1, len(fragments))
        found = await _group_part(labeller, heading, fragments, first, last)
        # The request may have ended in mid-step, so its last group is asked for again.
        groups += found[:-1] if last < len(fragments) and len(found) > 1 else found
    return groups


async def _group_part(
    labeller: Labeller, heading: Sequence[str], fragments: Sequence[Cue], first: int, last: int
) -> list[Group]:
    numbered = enumerate(fragments[first - 1 : last], first)
    material = [*heading, *(f"{n}. ({cue.start:.0f} s) {cue.text}" for n, cue in numbered)]
    answer = await labeller.ask(
        prompts.GROUP, material, _Answer, lambda answer: check_groups(answer.groups, first, last)
    )
    return answer.groups
