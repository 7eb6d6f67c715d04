import asyncio
import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from stepnote.pipeline.records import Span
from tests.fakes.ports import FakeChat, FakeFootage, make_job, make_settings

SIZE = (512, 288)
FLASK = (203, 101, 257, 155)  # 2% of the frame, as is the caption's box
CAPTION = (190, 250, 324, 272)
CLEAR = (226, 229, 231)
SECONDS = 48


def bench(liquid=CLEAR, cross=(40, 40, 40), caption="Add 5 mL of acid", pointer=(20, 20)):
    frame = Image.linear_gradient("L").resize(SIZE).point(lambda v: 150 + v // 4).convert("RGB")
    draw = ImageDraw.Draw(frame)
    draw.rectangle(FLASK, liquid)
    draw.line(FLASK, cross, 5)
    draw.line((FLASK[0], FLASK[3], FLASK[2], FLASK[1]), cross, 5)
    draw.rectangle(CAPTION, "black")
    draw.text((CAPTION[0] + 3, CAPTION[1] + 1), caption, "white", ImageFont.load_default(16))
    x, y = pointer
    draw.polygon([(x, y), (x, y + 9), (x + 6, y + 7)], "black")
    return frame


class Filmed(FakeFootage):
    """Each frame has a camera's noise, and has been compressed."""

    def __init__(self, scene):
        super().__init__(SECONDS)
        self._scene = scene

    def frame(self, seconds):
        noise = np.random.default_rng(int(seconds * 10)).normal(0, 2, (*SIZE[::-1], 3))
        noisy = (np.asarray(self._scene(seconds)) + noise).round().clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(file := io.BytesIO(), "JPEG", quality=90)
        return Image.open(file).convert("RGB")


def described(scene):
    """The first second of each window that the model is shown."""
    chat = FakeChat(subcaption="OK Swirling the flask | flask")
    windows = {"every_seconds": 1, "size": 4, "base_stride": 4, "max_stride": 12}
    job = make_job(Filmed(scene), chat, settings=make_settings(windows=windows))
    looking = job.dynastride.look(Span(start=0, end=SECONDS), 12)
    return [window.first for window in asyncio.run(looking)]


def test_a_picture_that_stands_still_is_described_once():
    assert described(lambda second: bench()) == [0]


def test_a_pointer_is_no_change():
    assert described(
        lambda second: bench(pointer=(60 + 9 * second, 40) if second > 4 else (20, 20))
    ) == [0]


CHANGES = {
    "a faint pink": {"liquid": (230, 224, 230)},
    "a colour of the same brightness": {"liquid": (246, 219, 231)},
    "a cloud over a cross": {"cross": (110, 110, 110)},
    "another caption": {"caption": "Swirl the flask"},
    "another digit": {"caption": "Add 2 mL of acid"},
    "another word": {"caption": "Add 5 mL of alkali"},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_small_change_is_described(change):
    assert described(lambda second: bench(**change if second > 30 else {})) == [0, 28]


def test_a_brief_change_after_a_long_wait_is_described():
    windows = described(lambda second: bench(**CHANGES["a faint pink"] if 37 < second < 38 else {}))
    assert windows == [0, 36]


def test_a_change_too_slow_to_see_between_windows_is_described():
    assert len(described(lambda second: bench((226, 229 - int(second / 6), 231)))) > 1
