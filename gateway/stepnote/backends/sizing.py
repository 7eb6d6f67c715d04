"""Fits a request to what a chat server takes, before it is sent."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PIL.Image import Image, Resampling

from stepnote.pipeline.ports import Message

_PATCH = 28  # pixels a side for one token, as in Qwen2.5-VL; other models cost no more
_LEAST_TOKENS = 48  # a smaller frame shows too little, so frames are dropped instead
_MOST_CHARACTERS_A_TOKEN = 6


def with_fitted_images(messages: Sequence[Message], most: int, tokens: int) -> list[Message]:
    """The text has no say in this, so a step's calls share their images and a cached prefix."""
    most = max(1, min(most, tokens // _LEAST_TOKENS))
    return [replace(m, images=_fitted(m.images, most, tokens)) for m in messages]


def least_tokens(messages: Sequence[Message]) -> int:
    """Errs low: only a prompt that surely overflows is refused without asking the server."""
    return sum(len(message.text) for message in messages) // _MOST_CHARACTERS_A_TOKEN


def _fitted(images: Sequence[Image], most: int, tokens: int) -> list[Image]:
    count = min(len(images), most)
    spread = [images[int((place + 0.5) * len(images) / count)] for place in range(count)]
    return [_shrunk(image, tokens // count) for image in spread]


def _shrunk(image: Image, tokens: int) -> Image:
    columns, rows = (max(1, round(side / _PATCH)) for side in image.size)
    if columns * rows <= tokens:
        return image
    scale = math.sqrt(tokens / (image.width * image.height))
    rows = min(max(1, int(image.height * scale)), tokens)
    columns = max(1, min(int(image.width * scale), tokens // rows))
    return image.resize((columns * _PATCH, rows * _PATCH), Resampling.BICUBIC)
