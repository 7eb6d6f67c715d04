"""What the API costs as its load grows, embedded (SQLite) and as a cluster (PostgreSQL and S3).

python -m tests.benchmarks.serving upload     the memory that a 2 GB upload adds
python -m tests.benchmarks.serving latency    status and lists at 100,000 jobs against 1,000
python -m tests.benchmarks.serving queue      claims and chores, with a fifth of those jobs queued
"""

import argparse
import os
import random
import statistics
import struct
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import psutil

from stepnote.document import Document, Run, Step
from stepnote.jobs import housekeeping, submitting
from stepnote.jobs.batches.actions import get_batch
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.requests import JobRequest
from stepnote.jobs.statistics import backlog
from stepnote.jobs.store import tables
from stepnote.jobs.store.migrating import migrate
from stepnote.jobs.tenants import ensure_tenant
from stepnote.jobs.working.checkpoints import SqlCheckpoints
from stepnote.jobs.working.claiming import Room, Spare, claim
from stepnote.jobs.working.lease import Lease
from stepnote.settings.serving import Serving
from tests.stack import lesson
from tests.stack.site import Site
from tests.stack.stores import Stores

UPLOAD_BYTES = 2 * 2**30
FEW, MANY = 1000, 100_000
ROUNDS = 41

TENANT = "school"  # it has nine jobs in ten
_STATUSES = {"succeeded": 80, "queued": 10, "failed": 7, "cancelled": 3}
_FLAGS = {"picture_only": 0.3, "hazard_without_note": 0.1}
_BATCHES = 10
_YEAR = 365 * 24 * 3600 * 1000


def upload(folder, stores):
    video = folder / "video.mp4"
    with video.open("wb") as file:
        file.write(lesson.video() + struct.pack(">I4s", UPLOAD_BYTES, b"free"))
        for _ in range(UPLOAD_BYTES // 2**20):
            file.write(os.urandom(2**20))
        file.truncate(len(lesson.video()) + UPLOAD_BYTES)
    print(f"{video.stat().st_size:,} bytes. Resident memory in MB, sampled every 10 ms.")
    print(f"{'':22}{'before':>8}{'added':>8}{'with its helper':>17}{'seconds':>9}")
    for size, shared in (("embedded", None), ("cluster", stores)):
        for way in ("raw", "multipart"):
            # A new API each time, so that no earlier upload has grown its heap.
            with _site(folder, shared) as site, video.open("rb") as file:
                api, began = site.tenant(), time.perf_counter()
                api.timeout = 600
                api.listed()
                with _peaks(site) as memory:
                    if way == "raw":
                        made = f"videos/{api.ok('POST', '/v1/videos', content=file)['id']}"
                    else:
                        made = f"jobs/{api.ok('POST', '/v1/jobs', files={'video': file})['id']}"
                seconds = time.perf_counter() - began
                assert site.sql("select size from videos") == [(video.stat().st_size,)]
                api.ok("DELETE", f"/v1/{made}")
            before, alone, together = (value / 1e6 for value in memory)
            figures = f"{before:8.0f}{alone - before:8.0f}{together - before:17.0f}{seconds:9.0f}"
            print(f"{f'{size}, {way}':22}{figures}", flush=True)


@contextmanager
def _peaks(site):
    """The API's memory before, its peak, and its peak with the process that measures videos."""
    api, over = psutil.Process(site.api.process.pid), threading.Event()
    memory = [api.memory_info().rss] * 3

    def sample():
        while not over.wait(0.01):
            with suppress(psutil.NoSuchProcess):
                own = api.memory_info().rss
                memory[1] = max(memory[1], own)
                helpers = [c for c in api.children() if "stepnote.jobs.isolated" in c.cmdline()]
                memory[2] = max(memory[2], own + sum(c.memory_info().rss for c in helpers))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield memory
    finally:
        over.set()
        sampler.join()


def latency(folder, stores):
    for name, shared in (("SQLite", None), ("PostgreSQL", stores)):
        with ExitStack() as stack:
            requests = []
            for count in (FEW, MANY):
                site = stack.enter_context(_site(folder, shared, LIMITS__REQUESTS_PER_MINUTE=10**6))
                api = site.tenant(TENANT)
                # Its queued jobs are paused, or the embedded worker would run them.
                rows = fill(site.database, count, _STATUSES, not_before=2**60)
                requests.append(_requests(api, [row for row in rows if row["tenant"] == TENANT]))
            _compare(f"{name}, median ms", requests)


def _requests(api, rows):
    """A list is a full page at both sizes, except where its name says otherwise."""

    def status(which):
        ids = [row["id"] for row in rows if row["status"] == which]
        return lambda: api.get(f"/v1/jobs/{random.choice(ids)}").raise_for_status()

    def page(expected=50, **wanted):
        assert len(api.listed(**wanted)) == expected, wanted
        return lambda: api.get("/v1/jobs", params=wanted).raise_for_status()

    def when(row):
        return datetime.fromtimestamp(row["updated_at"] / 1000, UTC).isoformat()

    old, middle = rows[len(rows) // 10], rows[len(rows) // 2]
    done = next(row for row in rows if row["status"] == "succeeded")
    deep = f"{old['updated_at']}.{old['id']}"
    batch = next(row["batch_id"] for row in rows[len(rows) // 2 :] if row["batch_id"])
    return {
        "status, succeeded": status("succeeded"),
        "status, queued": status("queued"),
        "list": page(),
        "list, 90% deep": page(cursor=deep),
        "status=succeeded": page(status="succeeded"),
        "status=failed": page(status="failed"),
        "status=running (none)": page(0, status="running"),
        "batch_id": page(batch_id=batch),
        "custom_id (one)": page(1, custom_id=middle["custom_id"]),
        "approved=true": page(approved=True),
        "approved=false": page(approved=False),
        "flag=any": page(flag="any"),
        "flag=CODE": page(flag="hazard_without_note"),
        "flag=CODE (none)": page(0, flag="translated"),
        "updated_since": page(updated_since=when(middle)),
        "updated_since, 90% deep": page(
            updated_since=when(rows[0]),
            cursor=f"{rows[-len(rows) // 10]['updated_at']}.{middle['id']}",
        ),
        "updated_before, recent": page(updated_before=when(rows[-1])),
        "updated_before, 90% back": page(updated_before=when(old)),
        "batch_id and status": page(10, batch_id=batch, status="succeeded", limit=10),
        "custom_id and status (one)": page(1, custom_id=done["custom_id"], status="succeeded"),
        "approved=false and flag": page(approved=False, flag="any"),
        "updated_since and status": page(updated_since=when(old), status="succeeded"),
    }


def queue(folder, stores):
    for name, shared in (("SQLite", None), ("PostgreSQL", stores)):
        chores = []
        for count in (FEW, MANY):
            url = shared and shared.variables()["STEPNOTE_DATABASE__URL"]
            serving = Serving(
                server={"data": tempfile.mkdtemp(dir=folder)},
                database={"url": url},
                limits={"unfinished_jobs": MANY},
                jobs={"lease": 3600},
            )
            deployment = Deployment(serving)
            migrate(deployment.database)
            rows = fill(deployment.database, count, {"queued": 1, "succeeded": 4})
            chores.append(_chores(deployment, rows))
        _compare(f"{name}, median ms", chores)


def _chores(deployment, rows):
    batch = next(r["batch_id"] for r in rows if r["batch_id"] and r["tenant"] == TENANT)
    request, rounds = JobRequest(video_key=f"{TENANT}/a.mp4"), housekeeping.chores(deployment)
    # What a worker that is full of long videos asks, twice a second. Nothing fits.
    spare = Spare(longest=10, unmeasured=False, tenants_but=[TENANT, "college"])
    checkpoints = SqlCheckpoints(Lease(deployment, claim(deployment, "worker", Room())))
    full = Room(is_empty=False, can_empty=False, spare=spare)
    return {
        "claim": partial(claim, deployment, "worker", Room()),
        "claim by a full worker": partial(claim, deployment, "worker", full),
        "search for a twin": partial(checkpoints.resume, "key"),
        "submit": partial(submitting.submit, deployment, TENANT, request),
        "status of a batch": partial(get_batch, deployment, TENANT, batch),
        "housekeeping round": lambda: [chore() for chore, _ in rounds],
        "metrics": partial(backlog, deployment.database),
    }


def _compare(heading, calls):
    """Interleaved, so that whatever else the machine does slows both sizes alike."""
    print(f"\n{heading:28}{FEW:>9,}{MANY:>9,}{'ratio':>7}")
    for name in calls[0]:
        times = [], []
        for turn in range(ROUNDS):
            for size in (0, 1) if turn % 2 else (1, 0):
                began = time.perf_counter()
                calls[size][name]()
                times[size].append(time.perf_counter() - began)
        few, many = (1000 * statistics.median(each) for each in times)
        print(f"{name:28}{few:9.1f}{many:9.1f}{many / few:7.2f}", flush=True)


def fill(database, count, statuses, *, not_before=0):
    """A year's jobs, oldest first. Those of a batch stand together, and singles between them."""
    chance, now, document = random.Random(0), time.time_ns() // 10**6, _document()
    new = defaultdict(list)  # in the order in which their rows can be inserted
    for number in range(count):
        at = now - _YEAR + number * _YEAR // count
        place, size = number % (count // _BATCHES), count // _BATCHES
        tenant = "college" if place >= 0.9 * size else TENANT
        if place == 0:
            batch = {"id": f"batch_{number:032x}", "tenant": tenant, "warnings": []}
            new[tables.batches].append(batch | {"created_at": at, "resumed_at": at})
        [status] = chance.choices(list(statuses), list(statuses.values()))
        is_done, job_id = status == "succeeded", f"job_{at * 1000:014x}{number:018x}"
        codes = [code for code, share in _FLAGS.items() if is_done and chance.random() < share]
        approval = {"by": "A teacher", "at": "2026-01-01T00:00:00Z"}
        is_approved = is_done and chance.random() < 0.4
        job = {"id": job_id, "tenant": tenant, "status": status, "custom_id": f"video-{number}"}
        job |= dict.fromkeys(("created_at", "updated_at", "queued_at", "rank"), at)
        job |= dict.fromkeys(("started_at", "finished_at"), None if status == "queued" else at)
        job |= {
            "batch_id": batch["id"] if place < 0.7 * size else None,
            "title": f"Lesson {number}",
            "duration": chance.uniform(60, 900),
            "metadata": {"course": number % 40},
            "options": {"subject": "chemistry"},
            "sources": {},
            "not_before": not_before,
            "error": {"code": "url_expired", "message": "Retry."} if status == "failed" else None,
            "revision": 1 if is_done else None,
            "approved": is_approved if is_done else None,
            "approval": approval if is_approved else None,
            "flags": dict.fromkeys(codes, 1),
        }
        new[tables.jobs].append(job)
        if is_done:
            revision = {"job_id": job_id, "number": 1, "approved": is_approved, "created_at": at}
            new[tables.revisions].append(revision | {"document": document})
        if is_done and chance.random() < 0.5:
            told = {"id": f"msg_{number:032x}", "tenant": tenant, "job_id": job_id, "attempts": 1}
            told |= {"url": "https://platform.invalid/", "type": "job.succeeded", "body": "{}"}
            new[tables.deliveries].append(told | {"created_at": at})
        for code in codes and [*codes, "any"]:
            new[tables.flags].append({"job_id": job_id, "tenant": tenant, "code": code})

    with database.transaction(writes=True) as tx:
        for tenant in (TENANT, "college"):
            ensure_tenant(tx, tenant)
    for table, rows in new.items():
        for start in range(0, len(rows), 5000):
            with database.transaction(writes=True) as tx:
                tx.insert(table, rows[start : start + 5000])
    if database.engine.dialect.name == "postgresql":  # as autovacuum would have, within the year
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as direct:
            direct.exec_driver_sql("vacuum analyze")
    return new[tables.jobs]


def _document():
    steps = [
        Step(id=f"s{n}", start=10 * n, end=10 * n + 10, instruction=line, procedure=line)
        for n, line in enumerate(3 * lesson.LINES)
    ]
    run = Run(version="1", profile="cpu", models={})
    return Document(title="A lesson", duration=90, steps=steps, run=run).model_dump_json()


@contextmanager
def _site(folder, stores, **variables):
    """Its models do not answer, and a cluster has no workers, so no job gets anywhere."""
    from tests.fakes.models import FakeModels

    with (
        tempfile.TemporaryDirectory(dir=folder) as own,
        FakeModels() as models,
        models.failing(503),
        Site(Path(own), models, stores, workers=0, **variables) as site,
    ):
        yield site


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (upload, latency, queue)}
    # With a gRPC server in this process, its fork handlers can crash a program that it starts.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    chosen = benchmarks[parser.parse_args().benchmark]
    with tempfile.TemporaryDirectory(prefix="stepnote-benchmark-") as name, Stores() as running:
        chosen(Path(name), running)
