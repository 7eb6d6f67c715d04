"""Several knowledge bases, searched as one."""

from collections.abc import Sequence

from stepnote.errors import InputError
from stepnote.knowledge.base import KnowledgeBase, TextEncoder
from stepnote.knowledge.image_text import ImageTextEncoder
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.query import Query


class Library:
    """Cheap to make, and safe to search from several threads."""

    def __init__(
        self,
        bases: Sequence[KnowledgeBase],
        encoder: TextEncoder,
        image_text: ImageTextEncoder | None = None,
    ) -> None:
        for base in bases:
            if base.encoder_name != encoder.name:
                raise InputError(
                    f"The knowledge base {base.folder} was built with {base.encoder_name}, not "
                    f"{encoder.name}; build it again, or set STEPNOTE_EMBEDDER__MODEL."
                )
            if image_text and base.image_encoder_name not in (None, image_text.name):
                raise InputError(
                    f"The image index of {base.folder} was built with {base.image_encoder_name}, "
                    f"not {image_text.name}; build it again, or set STEPNOTE_RETRIEVER__MODEL."
                )
        self._bases = bases
        self._encoder = encoder

    def search(self, query: Query, k: int) -> list[Hit]:
        """The top k passages of each base, the most authoritative base first."""
        vector = self._encoder.encode([query.text])[0]
        hits = [hit for base in self._bases for hit in base.search(vector, k, query.kind)]
        # A school's own documents, then the starter base, then the encyclopedia.
        return sorted(hits, key=lambda hit: hit.passage.is_encyclopedic)
