"""How many calls to the vision model are spared by skipping windows that have not changed.

python -m tests.benchmarks.stills VIDEO...

No model runs. Algorithm 1 makes its most calls if every description is new, and its fewest if
none is.
"""

import asyncio
import sys
import tempfile
from itertools import count
from pathlib import Path

from stepnote.media.decode import decode
from stepnote.pipeline.records import Span
from tests.fakes.ports import FakeChat, make_job, make_settings, shipped_settings

WINDOWS = shipped_settings("gpu").windows
NO_LIMIT = 10**6


def calls(recording, *, skip_still, is_new):
    numbers = count(1000)
    chat = FakeChat(subcaption=lambda _: f"OK Showing slide {next(numbers) * is_new} | slide")
    settings = make_settings(windows=WINDOWS.model_dump(), tuning={"skip_still": skip_still})
    whole = Span(start=0, end=recording.duration)
    looking = make_job(recording, chat, settings=settings).dynastride.look(whole, NO_LIMIT)
    return len(asyncio.run(looking))


def main(video):
    with tempfile.TemporaryDirectory() as folder:
        recording = decode(
            video,
            Path(folder),
            every_seconds=0.5,
            longest_side=WINDOWS.decoded_side,
            audio=False,
            on_progress=lambda _: None,
        )
        for is_new, case in ((True, "every description is new"), (False, "none is new")):
            theirs, ours = (calls(recording, skip_still=s, is_new=is_new) for s in (False, True))
            print(f"{video.name}, if {case}: {theirs} calls over {ours}, {theirs / ours:.1f}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        main(Path(name))
