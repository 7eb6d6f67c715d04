"""A tiny lesson that fake models turn into three steps."""

import secrets
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image

from tests.media.clips import write_clip

LINES = ["Rinse the jug.", "Stir the sugar into the jug.", "Wipe the table."]
TRANSCRIPT = "".join(
    f"{n + 1}\n00:00:0{2 * n},100 --> 00:00:0{2 * n + 1},900\n{line}\n\n"
    for n, line in enumerate(LINES)
)
STEPS = [{"start": 2 * n, "end": 2 * n + 2} for n in range(len(LINES))]


@cache
def video(seconds=6, colour="teal"):
    with tempfile.TemporaryDirectory() as folder:
        path, picture = Path(folder) / "clip.mp4", Image.new("RGB", (64, 48), colour)
        write_clip(path, fps=1, frames=range(seconds), picture=lambda _: picture, sound_codec=None)
        return path.read_bytes()


def new_title():
    """A job with a title of its own is no other job's twin."""
    return f"Lesson {secrets.token_hex(6)}"


def request(title=None, **fields):
    options = {"title": title or new_title()} | fields.pop("options", {})
    return {"transcript": TRANSCRIPT, "steps": STEPS, "options": options} | fields
