"""Draws the bench at one moment, from each part's `show`: "motion [tool] target [looks]"."""

import math
import tomllib
from dataclasses import dataclass

from PIL import Image

from samples import drawing
from samples.drawing import BENCH, WIDTH, Canvas, arc

from .source import FOLDER
from .timeline import Timed

PROPS = tomllib.loads((FOLDER / "props.toml").read_text("utf-8"))
COLOURS = {
    "black": drawing.INK,
    "blue": drawing.BLUE,
    "brown": (150, 98, 52),
    "clear": (204, 228, 242),
    "glass": (248, 252, 255),
    "green": (66, 150, 88),
    "grey": (140, 144, 148),
    "orange": (236, 146, 44),
    "pink": drawing.PINK,
    "purple": drawing.PURPLE,
    "red": (214, 58, 52),
    "skin": (222, 172, 136),
    "steel": drawing.STEEL,
    "white": drawing.WHITE,
    "yellow": (244, 212, 66),
}
GLASSWARE = {"beaker", "cylinder", "flask"}
EFFECTS = {"bubbles", "flame", "steam"}
# Where the hand is from the top of its target, and its tilt, given progress and a swing of ±1.
MOTIONS = {
    "lift": lambda done, swing: (30 * done, -90 * done, 0),
    "place": lambda done, swing: (50 * (1 - done), -80 * (1 - done) + 10, 0),
    "pour": lambda done, swing: (75, -45, -30 - 70 * done),
    "press": lambda done, swing: (0, -8 + 12 * swing, 0),
    "rub": lambda done, swing: (26 * swing, 8, 15),
    "shake": lambda done, swing: (20 * swing, 24, 12 * swing),
    "stir": lambda done, swing: (12 * swing, 26, -10 * swing),
    "turn": lambda done, swing: (10, 16, 40 * swing),
    "watch": None,
    "write": lambda done, swing: (50 * done - 25, 30 + 4 * swing, 25),
}


@dataclass(frozen=True)
class Action:
    motion: str
    tool: str | None
    target: str
    colour: str | None
    effects: frozenset[str]


def action(show: str) -> Action:
    motion, *words = show.split()
    props = [word for word in words if word in PROPS]
    if motion not in MOTIONS or not props or set(words) - {*PROPS, *COLOURS, *EFFECTS}:
        raise ValueError(f"cannot draw {show!r}")
    colour = next((word for word in words if word in COLOURS), None)
    tool = props[0] if props[1:] else None
    return Action(motion, tool, props[-1], colour, frozenset(words) & EFFECTS)


def _prop(canvas: Canvas, name: str, tint: str) -> float:
    """Draw a prop on the origin, and return the y of its top."""
    top = 0.0
    for piece in PROPS[name]:
        shape, colour, *written = piece.split()
        fill = COLOURS[tint if colour == "tint" else colour]
        numbers = [float(number) for number in written]
        points = [(x, -y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
        if shape == "oval":
            points = arc(*points[0], *numbers[2:])
        if shape == "box":
            canvas.box(*points[0], *points[1], fill)
        elif shape == "line":
            canvas.line(points, fill, 3)
        else:
            canvas.shape(points, fill)
        top = min(top, *(y for _, y in points))
    return top


def _effects(canvas: Canvas, effects: frozenset[str], top: float, now: float) -> None:
    if "flame" in effects:
        canvas.shape([(-9, top), (3 * math.sin(9 * now), top - 42), (9, top)], COLOURS["orange"])
    if "steam" in effects:
        with canvas.at(0, top, size=0.7):
            drawing.steam(canvas, 4 * now)
    if "bubbles" in effects:
        for n in range(7):
            rise = (now / 2 + n / 7) % 1
            canvas.shape(arc(7 * math.sin(5 * n), top * rise, 3, 3), drawing.WHITE)


class Bench:
    """Everything that is acted on stands in a row from the start; tools come and go in a hand."""

    def __init__(self, timeline: list[Timed], markings: str) -> None:
        self._actions = [(timed, action(timed.part.show)) for timed in timeline if timed.part.show]
        targets = list(dict.fromkeys(act.target for _, act in self._actions))
        self._places = {
            name: WIDTH * (n + 1) / (len(targets) + 1) for n, name in enumerate(targets)
        }
        self._size = min(1.3, 5.5 / (len(targets) + 1))
        self._markings = markings
        # Markings go on the glassware, or failing that on what is handled most.
        handled = [act.target for _, act in self._actions]
        self._marked = max(targets, key=lambda name: (name in GLASSWARE, handled.count(name)))
        self._last: tuple[object, Image.Image] | None = None

    def focus(self, now: float) -> float:
        begun = [act for timed, act in self._actions if timed.start <= now]
        return self._places[begun[-1].target] if begun else WIDTH / 2

    def picture(self, now: float) -> Image.Image:
        tints = {
            act.target: act.colour
            for timed, act in self._actions
            if act.colour and now >= (timed.start + timed.end) / 2
        }
        going = next(((t, act) for t, act in self._actions if t.start <= now < t.end), None)
        # Nothing moves during a wait, which is most of a long take.
        state = now if going else tints
        if not self._last or self._last[0] != state:
            self._last = state, self._draw(now, tints, going)
        return self._last[1]

    def _draw(
        self, now: float, tints: dict[str, str], going: tuple[Timed, Action] | None
    ) -> Image.Image:
        canvas, tops = Canvas(), {}
        for name, x in self._places.items():
            with canvas.at(x, BENCH, size=self._size):
                tops[name] = _prop(canvas, name, tints.get(name, "glass"))
                if self._markings and name == self._marked:
                    canvas.text(0, -18, self._markings, 13)
        if going:
            timed, act = going
            top = tops[act.target]
            with canvas.at(self._places[act.target], BENCH, size=self._size):
                _effects(canvas, act.effects, top, now)
                if motion := MOTIONS[act.motion]:
                    done = min(1, 1.5 * (now - timed.start) / (timed.end - timed.start))
                    x, y, tilt = motion(done, math.sin(5 * now))
                    with canvas.at(x, max(top, -115) + y, tilt, 0.85):
                        grip = _prop(canvas, act.tool, "clear") * 0.6 if act.tool else -10
                        canvas.line([(18, grip), (130, grip - 30)], COLOURS["skin"], 17)
                        canvas.shape(arc(16, grip, 17, 13), COLOURS["skin"])
        return canvas.finish()
