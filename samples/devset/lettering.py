"""Lays the channel's logo, and a silent video's instructions, over a frame."""

import textwrap
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from .source import Source

# Position, anchor, type size, letters a line, ink, and the ground (None outlines the letters).
STYLES = {
    "band": ((240, 258), "md", 17, 52, "white", (0, 0, 0, 190)),
    "card": ((20, 48), "la", 20, 20, (30, 40, 70), (255, 244, 200, 240)),
    "numbered": ((14, 14), "la", 15, 44, "white", (20, 80, 160, 255)),
    "outlined": ((240, 70), "mm", 26, 26, (255, 232, 60), None),
}
_font = cache(ImageFont.load_default)


def letter(frame: Image.Image, source: Source, caption: str) -> None:
    pen = ImageDraw.Draw(frame, "RGBA")
    if source.logo:
        corner = frame.width - 10, 9
        left, top, _, _ = pen.textbbox(corner, source.logo, _font(14), "ra")
        pen.ellipse((left - 17, top - 1, left - 5, top + 11), (200, 50, 60))
        pen.text(corner, source.logo, (120, 30, 40), _font(14), "ra")
    if caption:
        place, anchor, size, letters, ink, ground = STYLES[source.lettering]
        words = textwrap.fill(caption, letters)
        layout = {"font": _font(size), "anchor": anchor}
        layout["align"] = "center" if anchor[0] == "m" else "left"
        if ground:
            left, top, right, bottom = pen.textbbox(place, words, **layout)
            pen.rectangle((left - 8, top - 6, right + 8, bottom + 6), ground)
        pen.text(place, words, ink, stroke_width=0 if ground else 2, stroke_fill="black", **layout)
