"""The list that opens a handout and the learner view: every safety note, each once."""

from dataclasses import dataclass

from stepnote.document import Document, Note, Source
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

    A note that another holds whole, sentence for sentence, is listed under that one. Notes are
    taken apart only between the quotations of two sources: "Rinse it off" means nothing without
    the sentence before it. Nothing is merged for being similar, since "CO" is not "Co".
    """
    notes = _notes(document)
    texts: dict[_Sentences, str] = {}
    for _, note in notes:
        texts.setdefault(_sentences(note.text), one_line(note.text))
    fullest = [
        own for own in texts if not any(own != other and _holds(other, own) for other in texts)
    ]

    listed: dict[_Sentences, Precaution] = {}
    for number, note in notes:
        own = _sentences(note.text)
        whole = next(other for other in fullest if _holds(other, own))
        precaution = listed.setdefault(whole, Precaution(texts[whole], [], []))
        if number not in precaution.steps:
            precaution.steps.append(number)
        for source in note.sources:
            if source not in precaution.sources:
                precaution.sources.append(source)
    return list(listed.values())


def steps_without_a_note(document: Document) -> list[int]:
    """The numbers of the steps that name a hazard and still have no safety note."""
    return [
        number
        for number, step in enumerate(document.steps, 1)
        if not (step.safety and one_line(step.safety.text))
        and any(flag.code == "hazard_without_note" for flag in step.flags)
    ]


def _notes(document: Document) -> list[tuple[int, Note]]:
    """Each note with its step's number; in pieces, if a different note repeats one of them."""
    notes = [
        (number, step.safety)
        for number, step in enumerate(document.steps, 1)
        if step.safety and one_line(step.safety.text)
    ]
    distinct = {_sentences(note.text) for _, note in notes}
    listed = []
    for number, note in notes:
        pieces, others = _quotations(note), distinct - {_sentences(note.text)}
        quoted = [_sentences(piece.text) for piece in pieces]
        is_shared = any(_holds(other, own) for own in quoted for other in others)
        listed += [(number, piece) for piece in (pieces if is_shared else [note])]
    return listed


def _quotations(note: Note) -> list[Note]:
    """A note for each source, if the note is their quotations and nothing else."""
    pieces = [Note(text=one_line(source.quote), sources=[source]) for source in note.sources]
    texts = [piece.text for piece in pieces]
    return pieces if all(texts) and " ".join(texts) == one_line(note.text) else []


def _sentences(text: str) -> _Sentences:
    return tuple(sentence.rstrip(".!。！") for sentence in split_sentences(one_line(text)))


def _holds(whole: _Sentences, part: _Sentences) -> bool:
    return any(whole[at : at + len(part)] == part for at in range(len(whole) - len(part) + 1))
