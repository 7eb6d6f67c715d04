"""The demo video's scenes. Each draws the moment `t`, from 0 at its start to 1 at its end."""

import math

import drawing as draw
from drawing import BENCH, BLUE, PINK, PURPLE, WATER, WHITE, Canvas, Colour


def _ease(t: float, start: float, end: float) -> float:
    """Rise smoothly from 0 at `start` to 1 at `end`."""
    share = min(max((t - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def _mix(first: Colour, second: Colour, share: float) -> Colour:
    return tuple(round(a + (b - a) * share) for a, b in zip(first, second, strict=True))


def _beaker(
    canvas: Canvas, x: float, level: float, liquid: Colour, size: float = 1, pieces: int = 0
) -> None:
    with canvas.at(x, BENCH, size=size):
        draw.beaker(canvas, level, liquid, pieces)


def greeting(canvas: Canvas, t: float) -> None:
    canvas.text(320, 62, "Red cabbage indicator", 40)
    with canvas.at(320, BENCH, 3 * math.sin(t * 9), 1.4):
        draw.cabbage(canvas)


def chop(canvas: Canvas, t: float) -> None:
    canvas.shape([(110, 170), (530, 170), (590, 325), (50, 325)], (214, 166, 106))
    canvas.box(50, 325, 590, 338, (176, 126, 72))
    cuts = 7 * t
    cut_at = 90 - 20 * int(cuts)
    for x, y in (245, 222), (235, 268):
        with canvas.at(x, y):
            draw.leaf(canvas, cut_at)
    with canvas.at(385 - 9 * int(cuts), 300):
        draw.shreds(canvas, 4 + 8 * int(cuts), 62, 95)
    lift = abs(math.sin(cuts * math.pi))
    with canvas.at(335 + cut_at, 205 - 70 * lift, -28 - 8 * lift, 1.15):
        draw.knife(canvas)


def cover(canvas: Canvas, t: float) -> None:
    filled = _ease(t, 0.12, 0.7)
    _beaker(canvas, 250, 0.75 * filled, _mix(WATER, PURPLE, 0.25 * t), 1.25, pieces=34)
    if 0.12 < t < 0.68:
        canvas.line(draw.arc(296, 250, 36, 138, 180, 270), WATER, 8)
    with canvas.at(296, 112, -38 * (_ease(t, 0, 0.12) - _ease(t, 0.68, 0.85))):
        draw.kettle(canvas)
    if t > 0.2:
        with canvas.at(225, 140):
            draw.steam(canvas, t * 24)


def soak(canvas: Canvas, t: float) -> None:
    passed = _ease(t, 0, 0.85)
    _beaker(canvas, 190, 0.75, _mix(WATER, PURPLE, 0.25 + 0.75 * passed), 1.5, pieces=34)
    with canvas.at(450, BENCH - 82):
        draw.timer(canvas, 10 * passed)


def strain(canvas: Canvas, t: float) -> None:
    first, second = _ease(t, 0.02, 0.42), _ease(t, 0.58, 0.98)
    x = 200 + 160 * _ease(t, 0.42, 0.58)
    _beaker(canvas, 200, 0.5 * first, PURPLE, 0.9)
    _beaker(canvas, 360, 0.5 * second, PURPLE, 0.9)
    if not 0.42 < t < 0.58:
        canvas.line([(x, BENCH - 8), (x, 126), (x + 8, 116)], PURPLE, 7)
    with canvas.at(x, 160):
        draw.sieve(canvas, round(16 * t))
    with canvas.at(x + 8, 116, -82), canvas.at(62, 130):
        draw.beaker(canvas, 0, PURPLE, round(20 - 16 * t))
        depth = 38 - 14 * (first + second)
        canvas.shape([(-60, -128), (-50, -118), (-50, -5), (-50 + depth, -2)], PURPLE, None)


def add_vinegar(canvas: Canvas, t: float) -> None:
    poured = _ease(t, 0.2, 0.85)
    _beaker(canvas, 220, 0.5 + 0.12 * poured, _mix(PURPLE, PINK, poured), 1.2)
    _beaker(canvas, 430, 0.5, PURPLE, 1.2)
    tilt = _ease(t, 0, 0.2) - _ease(t, 0.8, 1)
    if 0.18 < t < 0.82:
        canvas.line(draw.arc(236, 232, 16, 112, 180, 270), (226, 214, 160), 5)
    with canvas.at(236, 120 - 50 * (1 - tilt), 8 - 26 * tilt):
        draw.vinegar_bottle(canvas)
        canvas.text(127, 0, "Vinegar", 20)


def add_baking_soda(canvas: Canvas, t: float) -> None:
    _beaker(canvas, 130, 0.62, PINK, 1.2)
    _beaker(canvas, 330, 0.5, _mix(PURPLE, BLUE, _ease(t, 0.35, 0.9)), 1.2)
    canvas.box(470, 175, 585, BENCH, (244, 160, 48))
    canvas.box(478, 205, 577, 275, WHITE)
    canvas.text(527, 227, "Baking", 22)
    canvas.text(527, 254, "soda", 22)
    if 0.15 < t < 0.4:
        for grain in range(14):
            x, y = 322 + grain * 7 % 13, 122 + (grain * 17 + t * 700) % 110
            canvas.shape(draw.arc(x, y, 2.5, 2.5), (200, 204, 210), None)
    dipped = _ease(t, 0.38, 0.55)
    x = 335 + 20 * dipped * math.sin(t * 40)
    with canvas.at(x, 108 + 160 * dipped, -35 * _ease(t, 0.05, 0.3) - 45 * dipped):
        draw.spoon(canvas, 1 - _ease(t, 0.15, 0.38))


def compare(canvas: Canvas, t: float) -> None:
    for x, level, liquid, label in (190, 0.62, PINK, "Vinegar"), (450, 0.5, BLUE, "Baking soda"):
        _beaker(canvas, x, level, liquid, 1.6)
        canvas.text(x, 335, label, 22)
    if t > 0.45:
        canvas.text(190, 66, "Acid", 32)
        canvas.text(450, 66, "Base", 32)


def sign_off(canvas: Canvas, t: float) -> None:
    canvas.text(320, 62, "Thanks for watching", 40)
    _beaker(canvas, 130, 0.62, PINK)
    _beaker(canvas, 510, 0.5, BLUE)
    with canvas.at(320, BENCH, 3 * math.sin(t * 7), 1.1):
        draw.cabbage(canvas)
