"""The discipline under which the statistics count a subject."""

import re

from stepnote.training.dataset.records import Discipline

# In this order, since "materials science" and "biomedical engineering" name two.
_WORDS: dict[Discipline, str] = {
    "engineering": r"engineer|electr|mechani|workshop|material|construction|civil",
    "healthcare": r"health|medic|clinic|nurs|first.aid|pharma|surg|dental|anatom",
    "science": r"science|chemi|physic|biolog|geolog|astronom",
}


def discipline_of(subject: str | None) -> Discipline:
    named = (name for name, words in _WORDS.items() if re.search(words, subject or "", re.I))
    return next(named, "other")
