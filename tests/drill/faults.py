"""The faults. Each strikes while a job of its own has two steps in SQL and a third at a model."""

import signal
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress

import httpx
import psutil

from tests.drill.witness import caller_of
from tests.fakes.server import completion
from tests.stack import lesson
from tests.stack.processes import until

STALE = "stale"

_PATIENCE = 180
_LAST_STEP = "Wipe"


def crash_the_caller(site, killed):
    """A rule for the fake models, by which a job brings down whichever process runs it."""
    one_at_a_time = threading.Lock()

    def respond(request):
        with one_at_a_time, suppress(psutil.NoSuchProcess):
            if (caller := caller_of(site, request)) and caller not in killed:
                killed.append(caller)
                caller.kill()

    return respond


class Faults:
    def __init__(self, site, models, traffic, witness):
        self.in_flight = defaultdict(list)  # for each strike of a fault, the jobs it caught running
        self.crashes = []  # for each poisoned job, the processes that it brought down
        self._site, self._stores, self._models = site, site.stores, models
        self._traffic, self._witness = traffic, witness
        self._lease = float(site.variables["STEPNOTE_JOBS__LEASE"])

    def of_the_outbox(self):
        return [self.kill_the_api, self.crash_postgresql]

    def of_the_workers(self):
        return [
            *(self.kill_a_worker, self.kill_a_pool_child, self.terminate_a_worker),
            *(self.freeze_a_worker, self.empty_redis, self.restart_redis, self.send_poison),
        ]

    def kill_the_api(self):
        def half_an_upload():
            yield bytes(3 * 2**20)
            scratch = self._site.data / "tmp"
            until(lambda: _holds_a_large_file(scratch), _PATIENCE, "the upload's arrival")
            self._site.api.kill()

        with self._mid_job("SIGKILL of the API"), suppress(httpx.TransportError):
            self._traffic.tenants[0].post("/v1/videos", content=half_an_upload())
        self._site.start_api()

    def crash_postgresql(self):
        with self._mid_job("Crash of PostgreSQL"):
            self._stores.stop_postgres()
        is_first = len(self.in_flight["Crash of PostgreSQL"]) == 1
        time.sleep(2 if is_first else self._lease + 1)  # later it comes back to lapsed leases
        self._stores.start_postgres()

    def empty_redis(self):
        with self._mid_job("Redis emptied"):
            self._stores.empty_redis()

    def restart_redis(self):
        with self._mid_job("SIGKILL of Redis"):
            self._stores.redis.kill()
        time.sleep(1)
        self._stores.redis.start()

    def kill_a_worker(self):
        with self._mid_job("SIGKILL of a worker", only_its_worker=True) as child:
            (worker := self._worker_of(child)).kill()
        worker.start()

    def kill_a_pool_child(self):
        with self._mid_job("SIGKILL of a pool child", only_its_worker=True) as child:
            child.kill()

    def terminate_a_worker(self):
        with self._mid_job("SIGTERM of a worker", only_its_worker=True) as child:
            worker = self._worker_of(child)
            assert worker.stop() == 0, worker.log
        worker.start()

    def freeze_a_worker(self):
        """It wakes to a model's answer that it must not keep, while its successor is at work."""
        job, calls = self._traffic.new(self._traffic.prompt_tenant), []
        frozen, judged = threading.Event(), threading.Event()

        def respond(request):
            if _LAST_STEP in request.question["narration"]:
                calls.append(request)
                if not frozen.is_set():
                    frozen.wait()
                    return completion(f"OK Wipe the {STALE} table.")
                judged.wait()
            return None

        with self._models.answering(job.title, respond), _setting(frozen, judged):
            child = self._await_the_last_step(job, calls)
            worker, lease = self._worker_of(child), self._row(job).lease
            worker.signal_all(signal.SIGSTOP)
            frozen.set()
            titles = self._running(beside=job)
            self.in_flight["SIGSTOP of a worker"].append(len(titles))
            self._witness.excused |= {(child, title) for title in titles if title != job.title}
            asked, told = len(calls), len(worker.log)
            until(lambda: len(calls) > asked, _PATIENCE, "a successor to the frozen worker")
            worker.signal_all(signal.SIGCONT)
            refused = f"{job.id} is no longer this worker's"
            until(lambda: refused in worker.log[told:], _PATIENCE, "the thawed worker's refusal")
            row = self._row(job)
            assert row.lease != lease and row.revision is None, row

    def send_poison(self):
        job, killed = self._traffic.new(), []
        job.is_poison = True
        with self._models.answering(job.title, crash_the_caller(self._site, killed)):
            self._traffic.send_one(job)
            until(lambda: self._row(job).finished_at, 2 * _PATIENCE, "the poisoned job's end")
        self.crashes.append(len(killed))

    @contextmanager
    def _mid_job(self, fault, *, only_its_worker=False):
        """Gives the process that runs the job."""
        job = self._traffic.new(self._traffic.prompt_tenant)
        with self._models.holding(job.title, _LAST_STEP) as held:
            child = self._await_the_last_step(job, held)
            running = self._running(beside=job if only_its_worker else None)
            assert job.title in running
            self.in_flight[fault].append(len(running))
            yield child

    def _await_the_last_step(self, job, calls):
        def caller():
            is_there = calls and self._witness.steps_kept(job.title) == len(lesson.LINES) - 1
            return is_there and caller_of(self._site, calls[-1])

        self._traffic.send_one(job)
        return until(caller, _PATIENCE, f"the last step of {job.title}")

    def _running(self, beside=None):
        rows = self._site.sql("select title, worker from jobs where status = 'running'")
        worker = beside and self._row(beside).worker
        return [row.title for row in rows if worker in (None, row.worker)]

    def _row(self, job):
        return self._site.sql("select * from jobs where id = :id", id=job.id)[0]

    def _worker_of(self, child):
        return next(w for w in self._site.workers if w.process.pid == child.ppid())


def _holds_a_large_file(folder):
    with suppress(FileNotFoundError):  # the workers' files come and go
        return any(file.stat().st_size >= 2**20 for file in folder.rglob("video"))
    return False


@contextmanager
def _setting(*events):
    """On the way out, so that no call stays held."""
    try:
        yield
    finally:
        for event in events:
            event.set()
