"""A small picture of each step, to be held inside the page."""

import base64
import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stepnote.document import Step
from stepnote.errors import InputError
from stepnote.exports.format import Media
from stepnote.exports.wording import name_steps

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)

_LONGEST_SIDE = 640  # about 300 dots an inch at the printed size
_JPEG_QUALITY = 80


@dataclass(frozen=True)
class Picture:
    time: float
    uri: str
    width: int
    height: int


def step_pictures(steps: Sequence[Step], media: Media) -> dict[int, Picture]:
    """The pictures that can be had, by their steps' numbers."""
    if media.picture is None:
        return {}
    pictures, missing = {}, []
    for number, step in enumerate(steps, 1):
        time = (step.start + step.end) / 2  # At its borders, a step shows cuts and its neighbours.
        try:
            pictures[number] = _embedded(time, media.picture(time))
        except InputError:
            missing.append(number)
    if missing:
        log.warning("%s: the video gave no picture for the handout.", name_steps(missing))
    return pictures


def _embedded(time: float, frame: "Image") -> Picture:
    image = frame.convert("RGB")  # a copy, so the caller's frame keeps its size
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=_JPEG_QUALITY, optimize=True)
    uri = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return Picture(time, uri, *image.size)
