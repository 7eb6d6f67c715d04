"""The time that reading and wording a six-minute transcript takes, over the video's length.

python -m tests.benchmarks.wording
"""

import asyncio
import time

from stepnote.annotator.wiring import Backends
from stepnote.training.reader.marks import TALK, read_marked
from tests.benchmarks.narrations import on_text, steps_for
from tests.fakes.ports import shipped_settings

SECONDS, WORDS_A_SECOND, LINE = 360, 3, 12


async def main():
    words = [word.text for _, talk in read_marked(TALK / "school-1.txt") for word in talk]
    cues = [
        (first / WORDS_A_SECOND, (first + LINE) / WORDS_A_SECOND, " ".join(words[first:][:LINE]))
        for first in range(0, SECONDS * WORDS_A_SECOND, LINE)
    ]
    async with Backends(settings := shipped_settings()) as backends:
        for state in ("importing and loading the reader", "with it loaded"):
            began = time.perf_counter()
            steps = await steps_for(cues, on_text(backends.models), settings)
            share = (time.perf_counter() - began) / SECONDS
            print(f"{share:.3f} of the video's length for {len(steps)} steps, {state}")


if __name__ == "__main__":
    asyncio.run(main())
