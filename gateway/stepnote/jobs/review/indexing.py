"""Turns steps, and queries, into the terms of the search index."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

from stepnote.document import Document
from stepnote.jobs.store.database import TenantTransaction
from stepnote.jobs.store.tables import terms

# Scripts that leave no space between words, or join particles to them.
_UNSPACED = r"\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(rf"([{_UNSPACED}]+)|\d+(?:[.,]\d+)*|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0dff])+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_FILLERS = re.compile(r"an?|and|are|as|at|be|by|do|for|how|i|in|is|it|of|on|or|s|the|to|with")
_LONGEST_TERM = 60


def index(tx: TenantTransaction, job_id: str, document: Document) -> None:
    tx.run(terms.delete().where(terms.c.job_id == job_id))
    rows = []
    for position, step in enumerate(document.steps):
        notes = [note.text for note in (step.principle, step.safety) if note]
        # The title narrows a search, and finds no step by itself.
        weighted = [(document.title, 0), *((text, 1) for text in (step.procedure, *notes))]
        weights = {
            term: weight
            for text, weight in (*weighted, (step.instruction, 3))
            for term in terms_of(text or "")
        }
        place = {"tenant": tx.tenant, "job_id": job_id, "position": position}
        rows += [place | {"term": term, "weight": weight} for term, weight in weights.items()]
    tx.insert(terms, rows)


def terms_of(text: str) -> set[str]:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found = set()
    for piece in _PIECE.finditer(plain.casefold()):
        if run := piece[1]:
            found |= {*run, *(run[at : at + 2] for at in range(len(run) - 1))}
        elif not _FILLERS.fullmatch(piece[0]):
            found.add(_stem(piece[0][:_LONGEST_TERM]))
    return found


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # A stemmer keeps its state in itself, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
