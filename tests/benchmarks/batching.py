"""How well the `gpu` profile uses a server. The server is simulated; see simulated.py.

python -m tests.benchmarks.batching video      ten minutes, against one request at a time
python -m tests.benchmarks.batching writing    the same, if only the replies cost time
python -m tests.benchmarks.batching batch      how busy a batch keeps the server
python -m tests.benchmarks.batching workers    four workers against one
"""

import argparse
import json
import random
import tempfile
import time
import zlib
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.benchmarks.running import ffmpeg, run
from tests.benchmarks.simulated import BatchingServer
from tests.fakes.models import FakeModels
from tests.stack import lesson
from tests.stack.site import Site
from tests.stack.stores import Stores

STEP_SECONDS = 15
ACTIONS = ["holding a cup | cup", "pouring water | jug, beaker", "stirring tea | spoon, mug"]
CHATS = ("VLM", "AGGREGATOR", "EXPSTAR")


def video(folder, **costs):
    seconds = 600
    film, steps = _film(folder, seconds), folder / "steps.json"
    steps.write_text(json.dumps(_steps(seconds)), encoding="utf-8")
    flags = ("--profile", "gpu", "--steps", steps, "--title", "Boiling water")
    with _models(**costs) as (models, server):
        ours = run(film, folder / "ours", models.variables() | _STARTER, *flags)
    with _models(largest_batch=1, **costs) as (models, _):
        singly = {f"STEPNOTE_{role}__CONCURRENCY": "1" for role in CHATS}
        loop = run(film, folder / "loop", models.variables() | _STARTER | singly, *flags)
    same = "the same" if _windows(ours) == _windows(loop) else "OTHER"
    busy = sum(taken for _, taken in server.rounds)
    print(
        f"Ten minutes{', if prompts cost nothing' if costs else ''}: "
        f"{loop.seconds / ours.seconds:.1f} times sooner, with {same} windows kept. "
        f"The server works for {busy / ours.seconds:.0%} of our time, "
        f"and reads prompts for {server.reading_seconds / ours.seconds:.0%}."
    )


def batch(folder):
    """Twelve videos of one to three minutes, on one worker."""
    lengths = random.Random(0).choices(range(60, 181, STEP_SECONDS), k=12)
    films = {seconds: _film(folder, seconds) for seconds in set(lengths)}
    with _models() as (models, server), Site(folder, models, **_SITE) as site:
        _finish(site.tenant(), [(films[seconds], seconds) for seconds in lengths])
    print(f"A batch keeps the server {server.busy_share:.0%} busy")


def workers(folder):
    """So that server and cores have room, prompts cost nothing and a worker has one step."""
    films, taken = [(_film(folder, STEP_SECONDS), STEP_SECONDS)], []
    with Stores() as stores:
        for count in (1, 4):
            (place := folder / str(count)).mkdir()
            with (
                _models(seconds_a_token=0) as (models, _),
                Site(place, models, stores, workers=count, JOBS__AT_ONCE=1, **_SITE) as site,
            ):
                api = site.tenant()
                _finish(api, 2 * count * films)  # starts every worker
                taken.append(_finish(api, 24 * films))
    print(f"Four workers: {taken[0] / taken[1]:.1f} times the throughput of one")


_STARTER = {"STEPNOTE_RETRIEVAL__STARTER": "true"}
_SITE = {"PROFILE": "gpu", "RETRIEVAL__STARTER": "true"}


@contextmanager
def _models(**costs):
    server = BatchingServer(**costs)
    with FakeModels() as models, models.answering(None, server.respond):
        models.chat.script.answers["subcaption"] = lambda asked: (
            f"OK A person is {ACTIONS[zlib.crc32(asked.images[0].encode()) % len(ACTIONS)]}"
        )
        models.chat.script.answers["aggregate_picture"] = "OK Pour the boiling water."
        yield models, server


def _film(folder, seconds):
    """Silent, and no two frames alike, so that the vision model must read every step."""
    film = folder / f"{seconds}.mp4"
    picture = "life=s=160x90:r=5:seed=1:mold=9,hue=h=7*t:b=sin(t/9)"
    ffmpeg("-f", "lavfi", "-i", picture, "-t", seconds, "-pix_fmt", "yuv420p", film)
    return film


def _steps(seconds):
    return [{"start": s, "end": s + STEP_SECONDS} for s in range(0, seconds, STEP_SECONDS)]


def _windows(measured):
    return {r["index"]: r["windows"] for r in measured.records if r.get("type") == "instructed"}


def _finish(api, films):
    requests = [{"video_id": api.upload(f.read_bytes()), "steps": _steps(s)} for f, s in films]
    began = time.perf_counter()
    made = [
        api.ok("POST", "/v1/jobs", json=request | {"options": {"title": lesson.new_title()}})
        for request in requests
    ]
    for job in made:
        assert api.wait(job, seconds=600)["status"] == "succeeded"
    return time.perf_counter() - began


if __name__ == "__main__":
    writing = partial(video, seconds_a_token=0)
    measures = {"video": video, "writing": writing, "batch": batch, "workers": workers}
    parser = argparse.ArgumentParser()
    parser.add_argument("measure", choices=measures)
    with tempfile.TemporaryDirectory() as scratch:
        measures[parser.parse_args().measure](Path(scratch))
