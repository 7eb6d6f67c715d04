"""The Embedder contract, on a text encoder and a frame encoder with a queue each."""

from collections.abc import Sequence
from typing import Protocol

import grpc
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stepnote.knowledge.base import TextEncoder
from stepnote_proto.v1 import embedder_pb2 as messages
from stepnote_proto.v1.common_pb2 import Model, Timing
from stepnote_proto.v1.embedder_pb2_grpc import EmbedderServicer, add_EmbedderServicer_to_server
from stepnote_services.batching import Batcher
from stepnote_services.identity import identify
from stepnote_services.limits import LIMITS, check_frames, check_texts, decode_frame

Vector = NDArray[np.float32]

_TOKENS_A_BATCH = 4096
_FRAMES_A_BATCH = 16


class ImageEncoder(Protocol):
    @property
    def name(self) -> str: ...

    def encode(self, images: Sequence[Image.Image]) -> NDArray[np.float32]: ...


class Embedder(EmbedderServicer):
    full_name = messages.DESCRIPTOR.services_by_name["Embedder"].full_name

    def __init__(self, sentences: TextEncoder, frames: ImageEncoder, *, queue: int) -> None:
        self._sentences, self._frames = sentences, frames
        self._info = messages.EmbedderInfoResponse()
        self._text_queue = Batcher[str, Vector](
            "texts",
            lambda texts: list(sentences.encode(texts)),
            capacity=queue,
            budget=_TOKENS_A_BATCH,
            cost=_tokens,
        )
        # Frames wait as JPEG, which is a tenth of their size.
        self._frame_queue = Batcher[bytes, Vector](
            "frames",
            lambda jpegs: list(frames.encode([decode_frame(jpeg) for jpeg in jpegs])),
            capacity=queue,
            budget=_FRAMES_A_BATCH,
        )

    def load(self) -> None:
        [text] = self._sentences.encode(["Warm up."])
        [frame] = self._frames.encode([Image.new("RGB", (64, 64))])
        self._info = messages.EmbedderInfoResponse(
            text_model=identify(self._sentences.name, len(text)),
            image_model=identify(self._frames.name, len(frame)),
            limits=LIMITS,
        )

    def add_to(self, server: grpc.aio.Server) -> None:
        add_EmbedderServicer_to_server(self, server)

    async def Info(
        self, request: messages.EmbedderInfoRequest, context: object
    ) -> messages.EmbedderInfoResponse:
        return self._info

    async def EmbedTexts(
        self, request: messages.EmbedTextsRequest, context: object
    ) -> messages.EmbedResponse:
        check_texts(request.texts)
        return _reply(self._info.text_model, *await self._text_queue.submit(request.texts))

    async def EmbedFrames(
        self, request: messages.EmbedFramesRequest, context: object
    ) -> messages.EmbedResponse:
        check_frames(request.jpegs)
        return _reply(self._info.image_model, *await self._frame_queue.submit(request.jpegs))


def _tokens(text: str) -> int:
    """Roughly: the tokeniser belongs to the model's thread. Bytes allow for dense scripts."""
    return min(len(text.encode()) // 4 + 4, 512)


def _reply(model: Model, rows: Sequence[Vector], timing: Timing) -> messages.EmbedResponse:
    vectors = np.array(rows, "<f4")
    if not np.isfinite(vectors).all():
        raise ValueError(f"{model.name} gave a vector that is not finite")
    return messages.EmbedResponse(vectors=vectors.tobytes(), model=model, timing=timing)
