"""A simulated batching server. It runs no model: it sleeps for what one would cost.

Like vLLM, it works in rounds. Each reads the prompts that have arrived, and writes one token for
every request in the batch. Frames that it has read before cost nothing.
"""

import queue
import threading
import time
from dataclasses import dataclass, field

# Estimates for a 7B model on one A100, from its memory bandwidth and arithmetic.
ROUND_SECONDS = 0.015
SECONDS_A_REQUEST = 0.0001  # in each round
SECONDS_A_PROMPT_TOKEN = 0.0001
LARGEST_BATCH = 64
FRAME_TOKENS = 336  # 672 by 378 pixels
CHARACTERS_A_TOKEN = 4
REPLY_TOKENS = {"subcaption": 25, "procedure": 45, "notes": 70, "retrieve": 4, "relevant": 4}
OTHER_REPLY_TOKENS = 20


@dataclass
class _Call:
    unread: int
    unwritten: int
    done: threading.Event = field(default_factory=threading.Event)


class BatchingServer:
    """Give `respond` to a fake server. Everything is on one GPU, and speech costs nothing."""

    def __init__(self, *, largest_batch=LARGEST_BATCH, seconds_a_token=SECONDS_A_PROMPT_TOKEN):
        self.rounds = []  # when each began, and how long it took
        self.reading_seconds = 0  # no batch shares these
        self._largest_batch, self._seconds_a_token = largest_batch, seconds_a_token
        self._arrived = queue.SimpleQueue()
        self._read = set()
        threading.Thread(target=self._work, daemon=True).start()

    def respond(self, request):
        if request.is_chat:
            asked = request.question
            frames = hash((asked.name == "subcaption", asked["title"], asked.images))
            new_frames = 0 if frames in self._read else len(asked.images)
            self._read.add(frames)
            call = _Call(
                new_frames * FRAME_TOKENS + len(asked.text) // CHARACTERS_A_TOKEN,
                REPLY_TOKENS.get(asked.name, OTHER_REPLY_TOKENS),
            )
            self._arrived.put(call)
            call.done.wait()

    @property
    def busy_share(self):
        """From its first round to its last."""
        (first, _), (last, taken) = self.rounds[0], self.rounds[-1]
        return sum(seconds for _, seconds in self.rounds) / (last + taken - first)

    def _work(self):
        batch = []
        while True:
            batch = batch or [self._arrived.get()]
            while len(batch) < self._largest_batch and not self._arrived.empty():
                batch.append(self._arrived.get())
            began = time.perf_counter()
            reading = self._seconds_a_token * sum(call.unread for call in batch)
            self.reading_seconds += reading
            time.sleep(ROUND_SECONDS + SECONDS_A_REQUEST * len(batch) + reading)
            self.rounds.append((began, time.perf_counter() - began))
            for call in batch:
                call.unread, call.unwritten = 0, call.unwritten - 1
                if not call.unwritten:
                    call.done.set()
            batch = [call for call in batch if call.unwritten]
