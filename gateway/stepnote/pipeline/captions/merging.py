"""Weighs captions against the narration, since either may take back what the other says."""

from collections.abc import Sequence

from stepnote.pipeline.reading import labels
from stepnote.pipeline.reading.clause import Clause
from stepnote.pipeline.text.words import content
from stepnote.reader.tags import Role

_JUST_SAID = 15.0


def ranked(clauses: Sequence[Clause]) -> list[Clause]:
    spoken = [clause for clause in clauses if not clause.on_screen]
    weighed = (_outranked(c, spoken) if c.on_screen and c.role is Role.STEP else c for c in clauses)
    return [clause for clause in weighed if clause]


def _outranked(shown: Clause, spoken: Sequence[Clause]) -> Clause | None:
    """A caption often lingers after the words that it sums up. None if it only repeats them."""
    near = [
        said
        for said in spoken
        if said.start - _JUST_SAID < shown.end and shown.start < said.end + _JUST_SAID
    ]
    if others := labels.contradicted([shown], near):
        return shown.doubted(f'the narrator says "{others[0].said}"')
    if labels.is_warned_of(shown, near):
        return shown.doubted("the narrator may warn against this")
    words = set(content(shown.text))
    repeats = any(words <= set(content(said.text)) for said in near if said.role is Role.STEP)
    return None if repeats else shown
