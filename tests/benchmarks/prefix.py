"""How much of the prefix that a step's REL calls share comes from vLLM's cache.

STEPNOTE_EXPSTAR__URL=... STEPNOTE_EXPSTAR__MODEL=... python -m tests.benchmarks.prefix

Start the server with services/vllm/expstar.yaml, which makes it report its cached tokens.
"""

import asyncio
import tempfile
import uuid
from collections import Counter
from pathlib import Path

from stepnote.annotator.wiring import Backends
from stepnote.backends.usage import TOKENS
from stepnote.knowledge.query import Query
from stepnote.media.decode import decode
from stepnote.pipeline import expstar
from stepnote.pipeline.asking.replies import odds_of_yes
from stepnote.pipeline.pictures.frames import clip_times, frames_at
from stepnote.settings import load_settings
from tests.sample import REFERENCE, VIDEO

STEPS = 3


class Counting:
    """A Chat that keeps the server's count of tokens for each choice."""

    def __init__(self, chat):
        self._chat, self.tallies = chat, []

    async def choose(self, messages, options):
        TOKENS.set(tally := Counter())
        odds = await self._chat.choose(messages, options)
        self.tallies.append((options[0], tally))
        return odds


async def measure(settings, models, recording, step):
    """The tokens that this step's REL calls share, and how many of those were cached."""
    title = f"Lesson {uuid.uuid4().hex[:6]}"  # so that an earlier run's text is not in the cache
    times = clip_times(step["start"], step["end"], settings.clip, settings.clip.most_frames)
    frames, chat = await frames_at(recording, times), Counting(models.expstar)
    commentator = expstar.Commentator(
        chat, models.retriever, settings, title, [], frames, step["text"], step["text"]
    )
    relevant = settings.prompts.relevant
    # Every step has a call before its REL calls. RET stands for it, since any model can answer it.
    await commentator.consult(step["text"], [])
    await commentator.consult(step["text"], [Query(step["text"], "text")], must_retrieve=True)
    cached = [tally["cached"] for marker, tally in chat.tallies if marker == relevant.yes]
    # A call with next to no passage is all shared.
    fields = {"title": title, "history": [], "passage": "."}
    fields |= dict.fromkeys(("instruction", "narration", "procedure"), step["text"])
    await odds_of_yes(chat, relevant, fields, frames)
    shared = chat.tallies[-1][1]["prompt"]
    return Counter(
        calls=len(cached), shared=shared * len(cached), cached=sum(min(c, shared) for c in cached)
    )


async def main(folder):
    settings, total = load_settings("gpu"), Counter()
    side = settings.windows.decoded_side
    recording = decode(
        VIDEO, folder, every_seconds=0.5, longest_side=side, audio=False, on_progress=lambda _: None
    )
    async with Backends(settings) as backends:
        for step in REFERENCE["steps"][:STEPS]:
            total += await measure(settings, backends.models, recording, step)
    share = total["cached"] / total["shared"]
    print(f"{total['calls']} REL calls: {share:.0%} of {total['shared']} shared tokens were cached")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
