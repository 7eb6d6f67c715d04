"""Platforms that send jobs in every way, and send them again when no answer comes."""

import json
import random
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import httpx

from tests.fakes.server import Response
from tests.stack import lesson

_TENANTS = 5
_PATIENCE_SECONDS = 180
_WAYS = {"form": 1, "video_id": 6, "video_url": 5, "video_key": 5}


@dataclass
class Sent:
    """Its title is also its custom_id and its idempotency key."""

    title: str
    api: httpx.Client
    lines: list[str]
    webhook_url: str
    refusals: int  # of its webhook, before one is taken
    id: str | None = None
    is_poison: bool = False


@dataclass
class SentBatch:
    id: str
    api: httpx.Client
    rows: list[Sent]
    webhook_url: str
    refusals: int


class Traffic:
    def __init__(self, site, platform, seed):
        self.tenants = [site.tenant() for _ in range(_TENANTS)]
        # It has no backlog, so a job that a fault is waiting for starts at its next turn.
        self.prompt_tenant, *self._busy_tenants = self.tenants
        self.sent, self.batches = {}, []
        self.ways, self.resent = Counter(), 0
        self._platform, self._chance, self._numbers = platform, random.Random(seed), count()
        self._video_url = platform.serve(lesson.video())
        self._videos = {api.name: api.upload() for api in self.tenants}
        self.keys = {api.name: f"{api.name}/lesson.mp4" for api in self.tenants}
        for key in self.keys.values():
            site.put_file(key, lesson.video())

    def send(self, jobs):
        """About half of them go in batches."""
        batched = jobs // 2
        self.send_batch(batched // 2)
        for _ in range(jobs - batched):
            self.send_one(self.new(), self._way(*_WAYS))
        self.send_batch(batched - batched // 2)

    def new(self, api=None):
        """Its steps are its own, so that a result given to the wrong job would show."""
        number = next(self._numbers)
        lines = [line.replace(" the ", f" the {_word(number)} ", 1) for line in lesson.LINES]
        api = api or self._chance.choice(self._busy_tenants)
        job = Sent(f"Lesson {number}", api, lines, *self._receiver())
        self.sent[job.title] = job
        return job

    def send_one(self, job, way="video_id"):
        fields = self._fields(job, way)
        if way == "form":
            parts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
            body = {"data": parts, "files": {"video": lesson.video()}}
        else:
            body = {"json": fields}
        job.id = self._post(job.api, "/v1/jobs", job.title, **body)["id"]

    def send_batch(self, size):
        if not size:
            return
        api, (url, refusals) = self._chance.choice(self._busy_tenants), self._receiver()
        rows = [self.new(api) for _ in range(size)]
        lines = [self._fields(row, self._way(*list(_WAYS)[1:])) for row in rows]
        body = {"content": "\n".join(map(json.dumps, lines)), "params": {"webhook_url": url}}
        batch = self._post(api, "/v1/batches", rows[0].title, **body)
        self.batches.append(SentBatch(batch["id"], api, rows, url, refusals))

    def _way(self, *ways):
        return self._chance.choices(ways, [_WAYS[way] for way in ways])[0]

    def _fields(self, job, way):
        self.ways[way] += 1
        transcript = lesson.TRANSCRIPT
        for usual, own in zip(lesson.LINES, job.lines, strict=True):
            transcript = transcript.replace(usual, own)
        videos = {
            "video_id": self._videos[job.api.name],
            "video_url": self._video_url,
            "video_key": self.keys[job.api.name],
        }
        fields = {"transcript": transcript, "custom_id": job.title, "webhook_url": job.webhook_url}
        return lesson.request(job.title, **fields, **({way: videos[way]} if way in videos else {}))

    def _receiver(self):
        refusals = self._chance.choice([0, 0, 0, 1, 1, 2])
        statuses = self._chance.choices([404, 429, 500, 503], k=refusals)
        return self._platform.serve(*(Response(b"", s) for s in (*statuses, 204))), refusals

    def _post(self, api, path, key, **body):
        # A kill seldom falls between a commit and its answer, so some answers are thrown away.
        loses_an_answer = self._chance.random() < 0.1
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = api.post(path, headers={"Idempotency-Key": key}, **body)
                assert response.status_code in (202, 503), response.text
                if response.status_code == 202:
                    if not loses_an_answer:
                        return response.json()
                    loses_an_answer = False
            self.resent += 1
            time.sleep(0.3)
        raise AssertionError(f"{key} was not accepted in {_PATIENCE_SECONDS} s")


def _word(number):
    """Digits would be read as quantities."""
    return "z" + "".join("bcdfghjklm"[int(digit)] + "o" for digit in str(number))
