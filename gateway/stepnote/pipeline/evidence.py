"""What is known of one step before any model writes about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepnote.document import Cue
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.narration import read_narration
from stepnote.pipeline.english.roles import MISTAKE, Role, Sentence
from stepnote.pipeline.english.sentences import timed_sentences
from stepnote.pipeline.records import Heard, Outlined, Span

_NEARBY = 5.0  # words this close to a step, and inside no other, are about it
_EARSHOT = 15.0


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
    original: str | None  # the words as spoken, if `narration` is a translation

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
        """The user's orders outrank the narrator's."""
        given = [sentence for sentence in self.label if sentence.role is Role.ORDER]
        return given or self.having(Role.ORDER)

    @property
    def statements(self) -> list[Sentence]:
        """Talk about things. Talk about what people do could be mistaken for advice."""
        return [
            sentence
            for sentence in self.having(Role.REMARK, Role.EXPLANATION)
            if not sentence.text.endswith("?")
            and (
                not phrases.PERSON.search(sentence.text)
                or phrases.POINTING_OUT.match(sentence.text)
            )
        ]

    @property
    def text(self) -> str:
        return " ".join(sentence.order or sentence.text for sentence in self.sentences)


def gather(heard: Heard, sentences: Sequence[Sentence], outline: Outlined) -> list[Evidence]:
    spans = outline.spans
    shares: list[list[int]] = [[] for _ in spans]
    for place, sentence in enumerate(sentences):
        # A negative overlap is the distance between the two.
        overlaps = [min(s.end, sentence.end) - max(s.start, sentence.start) for s in spans]
        best = max(range(len(spans)), key=lambda i: (overlaps[i], spans[i].start <= sentence.start))
        reach = _NEARBY if sentence.role in (Role.WARNING, Role.DOUBT) else 1.0
        if sentence.role is not Role.CHATTER and overlaps[best] >= -reach:
            shares[best].append(place)
    return [
        Evidence(
            index=index,
            span=span,
            title=outline.title,
            is_topic=not outline.is_procedure,
            narration=[sentences[place] for place in share],
            surroundings=[_surroundings(sentences, place) for place in share],
            label=_label(span),
            unsure=[w.text for w in heard.unsure if w.start < span.end and span.start < w.end],
            original=_original(heard, span),
        )
        for index, (span, share) in enumerate(zip(spans, shares, strict=True))
    ]


def _surroundings(sentences: Sequence[Sentence], place: int) -> str:
    sentence = sentences[place]
    near = [
        other.text
        for other in sentences[max(place - 1, 0) : place + 3]
        if sentence.start - _EARSHOT < other.end and other.start < sentence.end + _EARSHOT
    ]
    return " ".join(near)


def _label(span: Span) -> list[Sentence]:
    read = read_narration(
        timed_sentences([Cue(start=span.start, end=span.end, text=span.label or "")])
    )
    return [sentence for sentence in read if sentence.role is not Role.CHATTER]


def _original(heard: Heard, span: Span) -> str | None:
    if heard.translation is None or heard.transcript is None:
        return None
    cues = heard.transcript.cues
    return " ".join(cue.text for cue in cues if span.start <= (cue.start + cue.end) / 2 < span.end)
