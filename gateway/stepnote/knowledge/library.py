"""Several knowledge bases, searched as one."""

from collections.abc import Sequence

from stepnote.knowledge.base import KnowledgeBase, TextEncoder
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.query import Query


class Library:
    def __init__(self, bases: Sequence[KnowledgeBase], encoder: TextEncoder) -> None:
        self._bases = bases
        self._encoder = encoder

    def search(self, query: Query, k: int) -> list[Hit]:
        """The top k passages of each base, the most authoritative base first."""
        vector = self._encoder.encode([query.text])[0]
        hits = [hit for base in self._bases for hit in base.search(vector, k, query.kind)]
        # A school's own documents, then the starter base, then the encyclopedia.
        return sorted(hits, key=lambda hit: hit.passage.is_encyclopedic)
