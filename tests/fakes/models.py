"""Every model role on fake servers, so that a worker loads none. Jobs are told apart by title."""

import asyncio
import select
import threading
import time
from contextlib import contextmanager

from tests.fakes.server import FakeServer, failure, variables_for
from tests.services import harness


class FakeModels:
    def __init__(self):
        self.chat = FakeServer()
        self.chat.respond = self._respond
        self.dropped = []  # when a held call's client hung up
        self._rules = {}
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        self.chat.__enter__()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._serving = harness.serving(harness.embedder(queue=1000))
        self._embedder = self._await(self._serving.__aenter__())
        return self

    def __exit__(self, *error):
        self.chat.__exit__()
        self._await(self._serving.__aexit__(None, None, None))
        self._loop.call_soon_threadsafe(self._loop.stop)

    def variables(self):
        return variables_for(self.chat.url) | {
            "STEPNOTE_EMBEDDER__URL": self._embedder.url,
            "STEPNOTE_EMBEDDER__MODEL": "words",
            "STEPNOTE_EMBEDDER__IMAGE_MODEL": "pixels",
        }

    def questions(self, title):
        asked = (request.question for request in list(self.chat.requests) if request.is_chat)
        return [question for question in asked if question["title"] == title]

    @contextmanager
    def answering(self, title, respond):
        """`respond(request)` gives a Response, or None for the usual one. Title None means all."""
        self._rules[title] = respond
        try:
            yield
        finally:
            del self._rules[title]

    @contextmanager
    def failing(self, status):
        """The chat server answers everything so."""
        usual, self.chat.listing = self.chat.listing, failure(status)
        try:
            with self.answering(None, lambda _: failure(status)):
                yield
        finally:
            self.chat.listing = usual

    @contextmanager
    def holding(self, title, word=""):
        """Leaves unanswered the calls whose narration has this word. Gives the list of them."""
        held, over = [], threading.Event()

        def hold(request):
            if word in request.question["narration"]:
                held.append(request)
                while not over.is_set():
                    if select.select([request.connection], [], [], 0.02)[0]:
                        return self.dropped.append(time.monotonic())
            return None

        with self.answering(title, hold):
            try:
                yield held
            finally:
                over.set()

    def _respond(self, request):
        title = request.question["title"] if request.is_chat else None
        rule = self._rules.get(title) or self._rules.get(None)
        return rule and rule(request)

    def _await(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)
