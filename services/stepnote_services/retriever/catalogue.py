"""The bases that the retriever serves, each kept in step with its folder."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from grpc import StatusCode
from PIL import Image

from stepnote.errors import InputError, StepnoteError
from stepnote.knowledge.base import KnowledgeBase, TextEncoder
from stepnote.knowledge.image_text import ImageTextEncoder
from stepnote.knowledge.library import Library
from stepnote.knowledge.manifest import read_manifest
from stepnote.knowledge.passage import Hit
from stepnote.knowledge.query import Query
from stepnote.knowledge.starter_base import open_starter
from stepnote_proto.v1.common_pb2 import Model
from stepnote_proto.v1.retriever_pb2 import Scope
from stepnote_services import metrics
from stepnote_services.errors import Refusal
from stepnote_services.identity import identify
from stepnote_services.retriever.frame_cache import FrameCache

log = logging.getLogger(__name__)

Bases = list[tuple[str, KnowledgeBase]]


class _Shelf:
    """One folder. Each use looks for a rebuild first, so that no replica lags behind."""

    def __init__(self, name: str, folder: Path, admit: Callable[[KnowledgeBase], None]) -> None:
        self.name = name
        self._folder = folder.absolute()
        self._admit = admit
        self._turn = threading.Lock()
        self._base: KnowledgeBase | None = None
        self._build = self._complaint = ""

    def current(self) -> KnowledgeBase:
        with self._turn:
            try:
                build = read_manifest(self._folder).data
                if self._base is None or build != self._build:
                    base = KnowledgeBase.open(self._folder)
                    self._admit(base)
                    self._base, self._build = base, build
                    log.info("Loaded the base %s, with %d passages.", self.name, len(base))
                self._complaint = ""
            except StepnoteError as error:
                if self._base is None:
                    raise
                if str(error) != self._complaint:
                    log.error("%s The earlier %s is still served.", error, self.name)
                self._complaint = str(error)
            metrics.BASE_STALE.labels(self.name).set(bool(self._complaint))
            return self._base


class Catalogue:
    def __init__(
        self,
        encoder: TextEncoder,
        image_text: ImageTextEncoder | None,
        *,
        shared: Sequence[Path],
        named: Mapping[str, Path],
        cache: Path,
    ) -> None:
        """Raises InputError for a base that these encoders cannot search. It loads no model."""
        Library([KnowledgeBase.open(f) for f in (*shared, *named.values())], encoder, image_text)
        self.text_model = Model()
        self._encoder = encoder
        self._image_text = FrameCache(image_text) if image_text else None
        self._image_model: Model | None = None
        self._cache = cache
        self._starter: list[_Shelf] = []
        self._shared = [_Shelf(f.absolute().name, f, self._admit) for f in dict.fromkeys(shared)]
        self._named = {name: _Shelf(name, folder, self._admit) for name, folder in named.items()}

    def load(self) -> None:
        self.text_model = identify(self._encoder.name, len(self._encoder.encode(["Warm up."])[0]))
        starter = open_starter(self._encoder, self._cache)
        self._starter = [_Shelf("starter", starter.folder, self._admit)]
        for shelf in (*self._named.values(), *self._shared, *self._starter):
            shelf.current()

    def bases(self, scope: Scope) -> Bases:
        """Those in scope, the most authoritative first. It blocks while a rebuilt one loads."""
        if unknown := [name for name in scope.named_bases if name not in self._named]:
            raise Refusal(StatusCode.NOT_FOUND, f"no knowledge base named {unknown[0][:64]!r}")
        shelves = [self._named[name] for name in dict.fromkeys(scope.named_bases)] + self._shared
        shelves += [] if scope.without_starter else self._starter
        return [(shelf.name, shelf.current()) for shelf in shelves]

    def image_model(self, bases: Bases) -> Model:
        if self._image_model and any(base.image_encoder_name for _, base in bases):
            return self._image_model
        return Model(name=self._image_text.name if self._image_text else "")

    def search(self, bases: Bases, query: Query, k: int) -> list[Hit]:
        library = Library([base for _, base in bases], self._encoder, self._image_text)
        try:
            return library.search(query, k)
        except InputError as error:
            log.error("%s", error)
            reason = str(error)
            for name, base in bases:  # the folders are not the caller's to know
                reason = reason.replace(f"{base.folder} ", f"{name} ")
            raise Refusal(StatusCode.FAILED_PRECONDITION, reason) from None

    def _admit(self, base: KnowledgeBase) -> None:
        Library([base], self._encoder, self._image_text)  # it refuses another encoder's base
        base.load()
        if not base.image_encoder_name or self._image_model:
            return
        if self._image_text:  # only now, since it can take gigabytes
            self._image_text.images([Image.new("RGB", (64, 64))])
            [vector] = self._image_text.texts(["Warm up."])
            self._image_model = identify(self._image_text.name, len(vector))
        else:
            log.warning(
                "The image index of %s is not searched; set STEPNOTE_RETRIEVER__MODEL to %s.",
                base.folder,
                base.image_encoder_name,
            )
