"""A canvas, and the kitchen things that the demo video shows."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 640, 360
BENCH = 310
# Pillow draws jagged edges, so everything is drawn large and then shrunk.
_SCALE = 3

Point = tuple[float, float]
Colour = tuple[int, ...]

INK, WHITE, STEEL = (45, 50, 62), (255, 255, 255), (190, 198, 207)
CABBAGE, VEIN = (112, 32, 104), (226, 190, 226)
WATER, PURPLE, PINK, BLUE = (170, 212, 240), (118, 58, 168), (240, 72, 132), (44, 118, 200)


class Canvas:
    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), (232, 241, 240))
        self._pen = ImageDraw.Draw(self._image, "RGBA")
        self._origin, self._turn = 0j, 1 + 0j
        self.box(-5, BENCH - 22, WIDTH + 5, HEIGHT + 5, (206, 200, 190), None)

    @contextmanager
    def at(self, x: float, y: float, degrees: float = 0, size: float = 1) -> Iterator[None]:
        """Draw around a new origin, turned clockwise and scaled."""
        before = self._origin, self._turn
        self._origin += complex(x, y) * self._turn
        self._turn *= size * math.e ** (1j * math.radians(degrees))
        yield
        self._origin, self._turn = before

    def _placed(self, points: Sequence[Point]) -> list[Point]:
        moved = [(self._origin + complex(*point) * self._turn) * _SCALE for point in points]
        return [(point.real, point.imag) for point in moved]

    def line(self, points: Sequence[Point], colour: Colour = INK, width: float = 2) -> None:
        self._pen.line(self._placed(points), colour, round(width * _SCALE), "curve")

    def shape(self, points: Sequence[Point], fill: Colour, outline: Colour | None = INK) -> None:
        self._pen.polygon(self._placed(points), fill)
        if outline:
            self.line([*points, *points[:2]], outline)

    def box(
        self, x0: float, y0: float, x1: float, y1: float, fill: Colour, outline: Colour | None = INK
    ) -> None:
        self.shape([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], fill, outline)

    def text(self, x: float, y: float, words: str, size: int) -> None:
        font = ImageFont.load_default(size * _SCALE)
        self._pen.text(self._placed([(x, y)])[0], words, INK, font, "mm")

    def finish(self) -> Image.Image:
        return self._image.reduce(_SCALE)


def arc(
    x: float, y: float, wide: float, tall: float, start: int = 0, end: int = 360
) -> list[Point]:
    angles = map(math.radians, range(start, end + 1, 10))
    return [(x + wide * math.cos(angle), y + tall * math.sin(angle)) for angle in angles]


def cabbage(canvas: Canvas) -> None:
    canvas.shape(arc(0, -60, 70, 62), CABBAGE)
    for side in (-1, 1):
        canvas.shape(arc(side * 36, -52, 38, 50), (136, 48, 126), (70, 18, 68))
        canvas.line([(side * 12, -6), (side * 38, -46), (side * 44, -90)], VEIN, 3)
        for x, y in (26, -28), (38, -46), (41, -66):
            canvas.line([(side * (x + 26), y - 12), (side * x, y), (side * (x - 18), y - 22)], VEIN)


def leaf(canvas: Canvas, cut_at: float) -> None:
    """A leaf lying flat, with everything to the right of `cut_at` already chopped off."""

    def uncut(points: Sequence[Point]) -> list[Point]:
        return [(min(x, cut_at), y) for x, y in points]

    edge = [(x, y + 3 * math.sin(x / 6)) for x, y in arc(0, 0, 105, 42)]
    canvas.shape(uncut(edge), CABBAGE, (70, 18, 68))
    canvas.line(uncut([(-105, 0), (95, 0)]), VEIN, 4)
    for x in range(-85, round(cut_at) - 28, 28):
        canvas.line([(x + 26, -27), (x, 0), (x + 26, 27)], VEIN)


def shreds(canvas: Canvas, count: int, wide: float, tall: float) -> None:
    scatter = random.Random(1)
    for _ in range(count):
        x, y = scatter.uniform(-wide, wide), scatter.uniform(-tall, 0)
        with canvas.at(x, y, scatter.uniform(0, 180)):
            canvas.box(-10, -4, 10, 4, CABBAGE, None)
            canvas.line([(-8, 0), (8, 0)], VEIN, 1)


def knife(canvas: Canvas) -> None:
    canvas.shape([(0, -26), *arc(0, -26, 150, 42, 90, 180)], (222, 228, 234))
    canvas.box(0, -28, 88, -6, INK)
    for x in 20, 44, 68:
        canvas.shape(arc(x, -17, 3, 3), STEEL, None)


def beaker(canvas: Canvas, level: float, liquid: Colour, pieces: int = 0) -> None:
    """A beaker 130 tall, standing on the origin and filled to `level` (0 to 1)."""
    glass = [
        (-62, -130),
        (-52, -120),
        (-52, -6),
        (-46, 0),
        (46, 0),
        (52, -6),
        (52, -124),
        (57, -130),
    ]
    canvas.shape(glass, (250, 253, 255), None)
    if level > 0:
        top = -6 - 114 * level
        canvas.shape([(-52, top), *glass[2:6], (52, top)], liquid, None)
    with canvas.at(0, -12):
        shreds(canvas, pieces, 40, 36)
    canvas.line([*glass, glass[0]], INK, 2.5)
    for y in range(-105, -20, 20):
        canvas.line([(30, y), (46, y)], INK, 1.2)
    canvas.line([(-42, -110), (-42, -22)], (255, 255, 255, 130), 4)


def kettle(canvas: Canvas) -> None:
    """The tip of the spout is at the origin."""
    canvas.line(arc(138, 38, 38, 40, -90, 90), INK, 11)
    canvas.shape([(0, 0), (48, 8), (38, 48)], STEEL)
    canvas.shape([*arc(88, 0, 46, 18, 180, 360), (146, 104), (30, 104)], STEEL)
    canvas.shape(arc(88, -23, 10, 7), INK)
    canvas.box(29, 96, 147, 110, INK)
    canvas.box(104, 18, 116, 78, WATER)


def steam(canvas: Canvas, phase: float) -> None:
    for x in -30, 0, 30:
        wisp = [(x + 6 * math.sin(y / 9 + phase + x), y) for y in range(-52, 0, 4)]
        canvas.line(wisp, (150, 162, 172, 120), 4)


def timer(canvas: Canvas, minutes: float) -> None:
    canvas.box(-12, -92, 12, -76, STEEL)
    canvas.shape(arc(0, 0, 80, 80), (214, 68, 58))
    canvas.shape(arc(0, 0, 68, 68), WHITE)
    for hour in range(12):
        with canvas.at(0, 0, hour * 30):
            canvas.line([(0, -66), (0, -56)])
    with canvas.at(0, 0, minutes * 6):
        canvas.line([(0, 6), (0, -52)], INK, 4)
    canvas.text(0, 30, f"{round(minutes)} min", 20)


def sieve(canvas: Canvas, pieces: int) -> None:
    canvas.shape(arc(0, 0, 56, 40, 0, 180), (216, 222, 228))
    with canvas.at(0, 20):
        shreds(canvas, pieces, 30, 22)
    for wide in range(8, 56, 12):
        canvas.line(arc(0, 0, wide, 40, 0, 180), (110, 118, 128), 1)
    canvas.line([(-150, -8), (-56, 0), (60, 0)], INK, 6)


def vinegar_bottle(canvas: Canvas) -> None:
    """Lying on its side, with its mouth at the origin."""
    half = [(0, 10), (38, 10), (64, 34), (190, 34)]
    canvas.shape([*half, *((x, -y) for x, y in reversed(half))], (244, 236, 196))
    canvas.box(76, -26, 178, 26, WHITE)


def spoon(canvas: Canvas, heap: float) -> None:
    """The bowl is at the origin."""
    if heap > 0:
        canvas.shape(arc(0, 0, 20 * heap, 17 * heap, 180, 360), WHITE, (130, 136, 144))
    canvas.shape([(22, 0), (150, -14), (150, -5), (20, 6)], STEEL)
    canvas.shape(arc(0, 0, 26, 13, 0, 180), STEEL)
