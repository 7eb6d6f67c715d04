"""Draws frames with captions, and the other text that videos have, over a moving scene."""

from PIL import Image, ImageDraw, ImageFont

SIZE = (512, 288)


def scene(time, size=SIZE):
    image = Image.new("RGB", size, (70, 90, 110))
    left = 20 + 25 * time % (size[0] / 2)
    ImageDraw.Draw(image).ellipse((left, 70, left + 70, 140), fill=(200, 160, 130))
    return image


def write(image, text, at=(256, 240), size=22, *, opacity=1.0, struck=False, tilt=0):
    layer = Image.new("RGBA", image.size)
    pen, font = ImageDraw.Draw(layer), ImageFont.load_default(size)
    style = {"font": font, "anchor": "mm", "align": "center"}
    pen.text(at, text, fill=(255, 255, 255, round(255 * opacity)), **style)
    if struck:
        left, top, right, bottom = pen.textbbox(at, text, **style)
        pen.line((left - 4, (top + bottom) / 2, right + 4, (top + bottom) / 2), "red", 2)
    layer = layer.rotate(tilt, Image.Resampling.BICUBIC, center=at)
    image.paste(layer, mask=layer)
    return image
