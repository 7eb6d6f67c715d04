"""Reads captions and narration as one text, since either may take back what the other says."""

from collections.abc import Sequence
from dataclasses import replace

from stepnote.document import Cue
from stepnote.pipeline import labels
from stepnote.pipeline.english.narration import read_narration
from stepnote.pipeline.english.roles import Gist, Role, Sentence
from stepnote.pipeline.english.words import content
from stepnote.pipeline.records import Caption

_JUST_SAID = 15.0
_ROUNDING = 0.01


def read_together(
    cues: Sequence[Cue], gists: Sequence[Gist], captions: Sequence[Caption]
) -> list[Sentence]:
    """`cues` hold a sentence each, spoken or shown, in order."""
    sentences = [_marked(sentence, captions) for sentence in read_narration(cues, gists)]
    spoken = [sentence for sentence in sentences if not sentence.on_screen]
    ranked = (_outranked(s, spoken) if s.on_screen and s.order else s for s in sentences)
    return [sentence for sentence in ranked if sentence]


def _marked(sentence: Sentence, captions: Sequence[Caption]) -> Sentence:
    start, end = sentence.start + _ROUNDING, sentence.end - _ROUNDING
    words = set(content(sentence.text))
    own = [
        caption
        for caption in captions
        if caption.start < end and start < caption.end
        if not words or words.intersection(content(caption.text))
    ]
    if not own:
        return sentence
    doubt = next((caption.doubt for caption in own if caption.doubt), "")
    if doubt and sentence.role not in (Role.CHATTER, Role.DOUBT):
        sentence = sentence.doubted(doubt)
    return replace(
        sentence,
        on_screen=True,
        unsure=tuple(word for caption in own for word in caption.unsure),
        doubt=sentence.doubt.replace("the narrator", "the screen"),
    )


def _outranked(shown: Sentence, spoken: Sequence[Sentence]) -> Sentence | None:
    """A caption often lingers after the words that it sums up. None if it only repeats them."""
    near = [
        said
        for said in spoken
        if said.start - _JUST_SAID < shown.end and shown.start < said.end + _JUST_SAID
    ]
    if others := labels.contradicted([shown], near):
        return shown.doubted(f'the narrator says "{others[0].text}"')
    if labels.is_warned_of(shown, near):
        return shown.doubted("the narrator may warn against this")
    words = set(content(shown.order))
    return None if any(words <= set(content(said.order)) for said in near) else shown
