"""The Reader port on the embedder service."""

import asyncio
from collections.abc import Sequence

import numpy as np

from stepnote.backends.grpc_channel import Channel
from stepnote.backends.reader_folder import VARIABLE, opening
from stepnote.backends.reader_words import fit_words
from stepnote.errors import ModelError
from stepnote.pipeline.ports import Floats
from stepnote.reader.card import name_of
from stepnote.reader.tags import MOST_WORDS, WIDTH
from stepnote_proto.v1 import embedder_pb2
from stepnote_proto.v1.embedder_pb2_grpc import EmbedderStub


class RemoteReader:
    def __init__(self, channel: Channel, reader: str) -> None:
        """The service must hold the folder that `reader` names. With none, any reader will do."""
        self.channel = channel
        self._reader = reader
        self._info: embedder_pb2.EmbedderInfoResponse | None = None

    @property
    def name(self) -> str:
        """The one that the last check found, if any."""
        return self._info.reader.name if self._info else ""

    async def check(self) -> str:
        """Returns what identifies the weights. From now on, a reply from any others is an error."""
        reader = (await self._ask()).reader
        return f"{reader.name}@{reader.revision}"

    async def describe(self) -> str:
        return f"{(await self._ask(patient=False)).reader.name} as the reader"

    async def tag(self, words: Sequence[str]) -> Floats:
        info = self._info or await self._ask()
        fitted = fit_words(words, info.limits.words, info.limits.word_characters)
        reply: embedder_pb2.TagWordsResponse = await self.channel.call(
            lambda channel: EmbedderStub(channel).TagWords,
            embedder_pb2.TagWordsRequest(words=fitted),
            if_unknown=self._outdated(),  # a newer replica may have answered `Info`
        )
        self.channel.expect_unchanged(reply.reader, info.reader, VARIABLE)
        if len(reply.odds) != len(words) * WIDTH * 4:
            raise self.channel.unreadable()
        return np.frombuffer(reply.odds, "<f4").reshape(len(words), WIDTH).astype(np.float32)

    async def _ask(self, *, patient: bool = True) -> embedder_pb2.EmbedderInfoResponse:
        info: embedder_pb2.EmbedderInfoResponse = await self.channel.call(
            lambda channel: EmbedderStub(channel).Info,
            embedder_pb2.EmbedderInfoRequest(),
            patient=patient,
        )
        if not info.HasField("reader"):
            raise self._outdated()
        if info.reader.dimensions != WIDTH or info.limits.words < MOST_WORDS:
            raise self.channel.unreadable()
        if self._reader:
            with opening(self._reader) as folder:
                wanted = await asyncio.to_thread(name_of, folder)
            self.channel.expect(info.reader, wanted, VARIABLE)
        self._info = info
        return info

    def _outdated(self) -> ModelError:
        return ModelError(
            f"There is no reader on {self.channel.name}, which is from an older release; upgrade "
            "every replica of it to this version of stepnote."
        )
