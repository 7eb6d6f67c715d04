"""Turns settings into adapters. A role with no URL runs in this process."""

import asyncio
import gc
from collections.abc import Sequence
from types import TracebackType
from typing import Self

from stepnote import hub
from stepnote.backends.http import Server
from stepnote.backends.local_chat import LocalChat
from stepnote.backends.local_search import LocalEmbedder, LocalRetriever
from stepnote.backends.local_speech import LocalSpeech
from stepnote.backends.remote_chat import RemoteChat
from stepnote.backends.remote_speech import RemoteSpeech
from stepnote.backends.worker import Worker
from stepnote.knowledge.base import KnowledgeBase
from stepnote.pipeline.ports import Chat, Models, Speech
from stepnote.settings.schema import Role, Settings


class Backends:
    """The adapters of one or more runs. Each model loads on first use, and only once."""

    def __init__(self, settings: Settings, bases: Sequence[KnowledgeBase] = ()) -> None:
        self._settings = settings
        self._worker = Worker()
        self._servers: list[Server] = []
        self._local_chats: dict[str, LocalChat] = {}
        self._embedder = embedder = LocalEmbedder(settings.embedder, self._worker)
        chats = (settings.vlm, settings.aggregator, settings.expstar)
        self.models = Models(
            vlm=self._chat("vlm", settings.vlm),
            aggregator=self._chat("aggregator", settings.aggregator),
            expstar=self._chat("expstar", settings.expstar),
            embedder=embedder,
            retriever=LocalRetriever(
                bases, embedder.sentences, self._worker, starter=settings.retrieval.starter
            ),
            speech=self._speech(settings.speech),
            # In process, steps side by side would only evict each other's cached prompts.
            steps_at_once=min(role.concurrency if role.url else 1 for role in chats),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for server in self._servers:
            await server.close()
        await asyncio.to_thread(self._worker.close)

    def prepare(self, roles: Sequence[str]) -> dict[str, str]:
        """Download and convert these roles' models. Returns what identifies each one's weights."""
        revisions = {}
        for name in roles:
            role = role_named(self._settings, name)
            adapter = getattr(self.models, name, None)
            if isinstance(adapter, LocalChat | LocalSpeech):
                adapter.prepare()
            revisions[name] = role.url or hub.revision(role.model)
        return revisions

    def release_early_models(self) -> None:
        """Speech and frame vectors are needed only before the steps are written."""
        self._embedder.frames.release()
        if isinstance(self.models.speech, LocalSpeech):
            self.models.speech.release()
        gc.collect()

    def _chat(self, name: str, role: Role) -> Chat:
        if role.url:
            return RemoteChat(self._server(name, role))
        quantise = self._settings.engine == "auto"
        local = LocalChat(role.model, self._worker, quantise=quantise)
        return self._local_chats.setdefault(role.model, local)

    def _speech(self, role: Role) -> Speech:
        if role.url:
            return RemoteSpeech(self._server("speech", role))
        return LocalSpeech(role.model, self._worker)

    def _server(self, name: str, role: Role) -> Server:
        # Roles that share a server share its bound on concurrency too.
        for server in self._servers:
            if server.role == role:
                return server
        self._servers.append(Server(name, role))
        return self._servers[-1]


def role_named(settings: Settings, name: str) -> Role:
    encoders = {"embedder": settings.embedder.model, "frames": settings.embedder.image_model}
    return Role(model=encoders[name]) if name in encoders else getattr(settings, name)
