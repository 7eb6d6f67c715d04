"""Tells whether a picture has changed.

Cells are compared in colour, since a perceptual hash misses a liquid that turns pink.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from stepnote.pipeline.ports import Footage

_GRID = (256, 144)
_NONE = 128  # where a signed difference is stored
# Differences, of 255, that compression does not make.
_FAINT, _CLEAR, _SHARP = 2, 8, 24
_LEAST_AREA = 0.004  # of the frame; a pointer is less
_LEAST_REWRITTEN = 4  # cells; less than one digit of a small caption


def is_still(footage: Footage, seen: float, times: Sequence[float]) -> bool:
    """Whether the frames at these times show only what the one at `seen` did."""
    before = sketch(footage.frame(seen))
    return not any(differs(before, sketch(footage.frame(time))) for time in times)


def sketch(frame: Image.Image) -> Image.Image:
    return frame.resize(_GRID, Image.Resampling.BOX)


def differs(before: Image.Image, after: Image.Image) -> bool:
    """Of two sketches."""
    difference = ImageChops.subtract(after, before, offset=_NONE)
    signed = _signed(difference)
    # The median leaves patches, such as a tinted or clouded liquid, and takes out noise and lines.
    patches = _signed(difference.reduce(2).filter(ImageFilter.MedianFilter(3)))
    changed = (np.abs(signed) > _CLEAR, np.abs(patches) > _FAINT)
    return any(c.any(axis=2).mean() >= _LEAST_AREA for c in changed) or _is_rewritten(signed)


def _is_rewritten(signed: NDArray[np.int16]) -> bool:
    """Where one character replaces another, ink comes and goes side by side."""
    lighter, darker = signed > _SHARP, signed < -_SHARP
    spread = Image.fromarray(lighter.astype(np.uint8)).filter(ImageFilter.MaxFilter(5))
    beside = np.asarray(spread).astype(bool)
    return int((darker & beside).any(axis=2).sum()) >= _LEAST_REWRITTEN


def _signed(difference: Image.Image) -> NDArray[np.int16]:
    return np.asarray(difference, np.int16) - np.int16(_NONE)
