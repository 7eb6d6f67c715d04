"""The list that opens a handout and the learner view: every safety note, each once."""

from dataclasses import dataclass

from stepnote.document import Document, Source
from stepnote.exports.wording import one_line
from stepnote.knowledge.sentences import split_sentences

_Sentences = tuple[str, ...]


@dataclass(frozen=True)
class Precaution:
    text: str
    steps: list[int]
    """The numbers, from 1, of the steps that it belongs to."""
    sources: list[Source]


def before_you_start(document: Document) -> list[Precaution]:
    """The safety notes, in the order in which they are first needed.

    A note that another holds whole, sentence for sentence, is listed under that one. Notes that
    share only some sentences both stay whole: "Rinse it off" means nothing without the sentence
    before it. Nothing is merged for being similar, since "CO" is not "Co".
    """
    notes = [
        (number, step.safety, sentences)
        for number, step in enumerate(document.steps, 1)
        if step.safety and (sentences := _sentences(step.safety.text))
    ]
    texts: dict[_Sentences, str] = {}
    for _, note, sentences in notes:
        texts.setdefault(sentences, one_line(note.text))
    fullest = [own for own in texts if not any(_is_part(own, other) for other in texts)]

    listed: dict[_Sentences, Precaution] = {}
    for number, note, sentences in notes:
        whole = next(other for other in fullest if other == sentences or _is_part(sentences, other))
        precaution = listed.setdefault(whole, Precaution(texts[whole], [], []))
        precaution.steps.append(number)
        for source in note.sources:
            if source not in precaution.sources:
                precaution.sources.append(source)
    return list(listed.values())


def _sentences(text: str) -> _Sentences:
    return tuple(sentence.rstrip(".!。！") for sentence in split_sentences(one_line(text)))


def _is_part(part: _Sentences, whole: _Sentences) -> bool:
    spare = len(whole) - len(part)
    return spare > 0 and any(whole[at : at + len(part)] == part for at in range(spare + 1))
