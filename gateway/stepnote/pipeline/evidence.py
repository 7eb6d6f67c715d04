"""What is known of one step before any model writes about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepnote.pipeline import labels
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.roles import MISTAKE, Role, Sentence
from stepnote.pipeline.english.words import hazards, named, quantities
from stepnote.pipeline.records import Heard, Outlined, Span

# Words so many seconds from a step, and nearer to no other, are about it.
_REACH = {Role.WARNING: 30.0, Role.DOUBT: 5.0}
_EARSHOT = 15.0
_BRIEF = 12  # words
_BYGONE = re.compile(r"(?i)\b(?:was|were|used|would|could|had)\b")


@dataclass(frozen=True)
class Evidence:
    index: int
    span: Span
    title: str
    is_topic: bool
    narration: Sequence[Sentence]
    surroundings: Sequence[str]  # for each sentence, the talk in which it stands
    label: Sequence[Sentence]  # the user's own words for the step
    unsure: Sequence[str]  # words that may be misheard
    is_partly_unheard: bool
    original: str | None  # the words as spoken, if `narration` is a translation
    seems_risky: bool = False

    @property
    def sentences(self) -> list[Sentence]:
        return [*self.label, *self.narration]

    def doubting(self, places: Sequence[int]) -> "Evidence":
        narration = [s.doubted(MISTAKE) if n in places else s for n, s in enumerate(self.narration)]
        return replace(self, narration=narration)

    def having(self, *roles: Role) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.role in roles]

    @property
    def orders(self) -> list[Sentence]:
        return labels.merged(self.label, self.narration)

    @property
    def warnings(self) -> list[Sentence]:
        """What the narrator says about safety, even in passing within an order."""
        return [
            sentence
            for sentence in self.narration
            if (sentence.role is Role.ORDER and not sentence.doubt and _tells_of_harm(sentence))
            or (sentence.role is Role.WARNING and self._concerns_safety(sentence.text))
        ]

    def _concerns_safety(self, warning: str) -> bool:
        """A "don't stir yet" belongs to the procedure, and a "never" to the safety note."""
        cautions = phrases.CAUTION.search(warning) or named(["never"], warning)
        harmful = any(phrases.HARM.search(s.text) for s in self.having(Role.WARNING))
        return bool(cautions or harmful or hazards(warning) or hazards(self.text))

    def provisos(self, *, with_warnings: bool) -> list[Sentence]:
        """What is said beside the orders, and limits them."""
        noted = [] if with_warnings else self.warnings
        return [s for s in self.sentences if _is_proviso(s) and s not in noted]

    @property
    def statements(self) -> list[Sentence]:
        """Talk about things. Talk about what people do could be mistaken for advice."""
        return [sentence for sentence in self.sentences if _is_statement(sentence)]

    @property
    def hazards(self) -> list[str]:
        """Those listed. An order leaves out the opening of its sentence, which may name one."""
        whole = " ".join(sentence.text for sentence in self.sentences)
        return list(dict.fromkeys(hazards(self.text, self.title) + hazards(whole, self.title)))

    @property
    def text(self) -> str:
        return " ".join(sentence.order or sentence.text for sentence in self.sentences)


def done_and_seen(sentences: Sequence[Sentence]) -> list[str]:
    """The orders, warnings and statements among them, in order."""
    return [
        sentence.order or sentence.text
        for sentence in sentences
        if sentence.role in (Role.ORDER, Role.WARNING) or _is_statement(sentence)
    ]


def _is_statement(sentence: Sentence) -> bool:
    return sentence.role in (Role.REMARK, Role.EXPLANATION) and _is_about_things(sentence.text)


def _tells_of_harm(order: Sentence) -> bool:
    return bool(phrases.HARM.search(order.text) and phrases.REASON.search(order.text))


def _is_proviso(sentence: Sentence) -> bool:
    text = sentence.text
    if sentence.role is Role.WARNING:
        return bool(phrases.PROHIBITION.search(text) or phrases.PROVISO.search(text))
    adds = quantities(text) and (phrases.ADDITION.search(text) or _gives_a_measure(text))
    return sentence.role is Role.REMARK and bool(adds or phrases.PROVISO.search(text))


def _gives_a_measure(remark: str) -> bool:
    """ "About 20 mL is plenty" does. A reading, or what somebody once used, does not."""
    is_other_talk = phrases.OBSERVING.search(remark) or _BYGONE.search(remark)
    return _is_about_things(remark) and len(remark.split()) <= _BRIEF and not is_other_talk


def _is_about_things(text: str) -> bool:
    is_impersonal = not phrases.PERSON.search(text) or phrases.POINTING_OUT.match(text)
    return bool(is_impersonal) and not text.endswith("?")


def shares_of(sentences: Sequence[Sentence], spans: Sequence[Span]) -> list[list[int]]:
    """For each step, the places of its sentences."""
    shares: list[list[int]] = [[] for _ in spans]
    for place, sentence in enumerate(sentences):
        # A negative overlap is the distance between the two.
        overlaps = [min(s.end, sentence.end) - max(s.start, sentence.start) for s in spans]
        best = max(range(len(spans)), key=lambda i: (overlaps[i], spans[i].start <= sentence.start))
        reach = _REACH.get(sentence.role, 1.0)
        if sentence.role is not Role.CHATTER and overlaps[best] >= -reach:
            shares[best].append(place)
    return shares


def gather(heard: Heard, sentences: Sequence[Sentence], outline: Outlined) -> list[Evidence]:
    spans = outline.spans
    return [
        Evidence(
            index=index,
            span=span,
            title=outline.title,
            is_topic=not outline.is_procedure,
            narration=[sentences[place] for place in share],
            surroundings=[_surroundings(sentences, place) for place in share],
            label=labels.read(span, [sentences[place] for place in share]),
            unsure=[w.text for w in heard.unsure if w.start < span.end and span.start < w.end],
            is_partly_unheard=any(s < span.end and span.start < e for s, e in heard.missed),
            original=_original(heard, span, [sentences[place] for place in share]),
        )
        for index, (span, share) in enumerate(zip(spans, shares_of(sentences, spans), strict=True))
    ]


def _surroundings(sentences: Sequence[Sentence], place: int) -> str:
    sentence = sentences[place]
    near = [
        other.text
        for other in sentences[max(place - 1, 0) : place + 3]
        if sentence.start - _EARSHOT < other.end and other.start < sentence.end + _EARSHOT
    ]
    return " ".join(near)


def _original(heard: Heard, span: Span, own: Sequence[Sentence]) -> str | None:
    if own and all(sentence.on_screen for sentence in own):
        return None
    if heard.translation is None or heard.transcript is None:
        return None
    cues = heard.transcript.cues
    return " ".join(cue.text for cue in cues if span.start <= (cue.start + cue.end) / 2 < span.end)
