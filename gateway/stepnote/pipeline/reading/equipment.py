"""Lists what has to be fetched, from the things that the narrator names."""

from collections.abc import Sequence

from stepnote.document import Equipment
from stepnote.pipeline.reading.clause import Clause, Thing
from stepnote.pipeline.text.words import content
from stepnote.reader.tags import Role

Name = tuple[str, ...]
Mention = tuple[Thing, Role, str | None]  # with the id of its step, if an order names it


def equipment_of(steps: Sequence[Sequence[Clause]], others: Sequence[Clause]) -> list[Equipment]:
    """`others` are the clauses that belong to no step."""
    mentions: dict[Name, list[Mention]] = {}
    for number, clauses in enumerate([others, *steps]):
        for clause in clauses:
            is_used = bool(number) and clause.role in (Role.STEP, Role.DETAIL)
            for thing in clause.things if is_used or clause.role is Role.EQUIPMENT else ():
                mention = (thing, clause.role, f"s{number}" if is_used else None)
                mentions.setdefault(tuple(content(thing.name)), []).append(mention)
    mentions.pop((), None)
    for name in sorted(mentions, key=len):
        # "The flask" is the conical flask, if there is only that one. But "sugar" that is
        # listed, or measured out, is not the brown sugar.
        fuller = [other for other in mentions if other != name and other[-len(name) :] == name]
        is_own = any(t.quantity or role is Role.EQUIPMENT for t, role, _ in mentions[name])
        if len(fuller) == 1 and not is_own:
            mentions[fuller[0]] += mentions.pop(name)
    return [_entry(own) for own in mentions.values()]


def _entry(mentions: Sequence[Mention]) -> Equipment:
    listed = [t.quantity for t, role, _ in mentions if t.quantity and role is Role.EQUIPMENT]
    amounts = set(listed) or {thing.quantity for thing, _, _ in mentions if thing.quantity}
    is_certain = len(amounts) == 1 and (
        listed or sum(bool(t.quantity) for t, _, _ in mentions) == 1
    )
    steps = sorted({step for _, _, step in mentions if step}, key=lambda step: int(step[1:]))
    return Equipment(
        name=mentions[0][0].name, quantity=amounts.pop() if is_certain else None, steps=steps
    )
