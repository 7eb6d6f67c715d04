"""Fits texts and frames into a service's limits."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from PIL import Image

from stepnote_proto.v1.common_pb2 import Limits

T = TypeVar("T")

FRAMING = 8  # bytes that a message spends on each of its parts, at most


def fit_text(text: str, limits: Limits) -> str:
    """The encoders stop reading well before the cut. Lone surrogates cannot be sent."""
    return text[: limits.text_characters].encode(errors="replace").decode()


def fit_frame(frame: Image.Image, limits: Limits, most_bytes: int) -> bytes:
    """The frame as a JPEG, made smaller only if it must be."""
    frame, side = frame.convert("RGB"), limits.frame_side  # a copy
    while True:
        frame.thumbnail((side, side))
        file = io.BytesIO()
        frame.save(file, "JPEG", quality=95, subsampling=0)
        side = max(frame.size) * 3 // 4
        if file.tell() + FRAMING <= most_bytes or not side:
            return file.getvalue()


def split(
    items: Sequence[T], most: int, limits: Limits, size: Callable[[T], int]
) -> Iterator[list[T]]:
    part: list[T] = []
    spent = 0
    for item in items:
        cost = size(item) + FRAMING
        if part and (len(part) == most or spent + cost > limits.message_bytes):
            yield part
            part, spent = [], 0
        part.append(item)
        spent += cost
    if part:
        yield part
