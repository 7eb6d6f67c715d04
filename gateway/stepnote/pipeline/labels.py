"""Reads the user's own words for a step, beside what the narrator says in it."""

from collections.abc import Sequence

from stepnote.document import Cue
from stepnote.pipeline.english.corrections import disagree
from stepnote.pipeline.english.narration import read_narration
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.sentences import timed_sentences
from stepnote.pipeline.english.words import content
from stepnote.pipeline.records import Span

MOST_ORDERS = 3  # in one instruction


def read(span: Span, narration: Sequence[Sentence] = ()) -> list[Sentence]:
    """A chapter may be named after the mistake that it shows, so the narrator can cast doubt."""
    cues = timed_sentences([Cue(start=span.start, end=span.end, text=span.label or "")])
    label = [sentence for sentence in read_narration(cues) if sentence.role is not Role.CHATTER]
    why = "the narrator may warn against this"
    return [s.doubted(why) if s.order and is_warned_of(s, narration) else s for s in label]


def merged(label: Sequence[Sentence], narration: Sequence[Sentence]) -> list[Sentence]:
    """The orders of both. Of two for one action the user's stands, unless the other says more."""
    given, spoken = ([s for s in part if s.role is Role.ORDER] for part in (label, narration))
    orders, unused = [], list(given)
    for said in spoken:
        twin = next((own for own in unused if _same_action(own, said)), None)
        if twin:
            unused.remove(twin)
        orders.append(twin if twin and not _holds(said.order, twin.order) else said)
    return given if given and len(unused + orders) > MOST_ORDERS else unused + orders


def contradicted(label: Sequence[Sentence], narration: Sequence[Sentence]) -> list[Sentence]:
    """The narrator's orders that have a label's action with other quantities, or turned round."""
    return [
        said
        for said in narration
        for own in label
        if own.order and said.order and _same_action(own, said) and _differ(own.order, said.order)
    ]


def _differ(own: str, said: str) -> bool:
    turned_round = set(content(own)[1:]) <= set(content(said)) and not _holds(said, own, skip=1)
    return turned_round or (disagree(own, said) and not _holds(said, own))


def _same_action(own: Sentence, said: Sentence) -> bool:
    (verb, *things), words = content(own.order) or [""], content(said.order)
    shared = len(set(things).intersection(words))
    return (verb in words and shared >= len(things) / 2) or shared == len(things) > 1


def is_warned_of(own: Sentence, narration: Sequence[Sentence]) -> bool:
    is_meant = any(_holds(said.order, own.order) for said in narration)
    warned = (s.text for s in narration if s.role in (Role.WARNING, Role.DOUBT))
    return not is_meant and any(_holds(text, own.order) for text in warned)


def _holds(text: str, order: str, skip: int = 0) -> bool:
    """Whether `text` has the order's words, in their order."""
    rest = iter(content(text))
    return all(word in rest for word in content(order)[skip:])
