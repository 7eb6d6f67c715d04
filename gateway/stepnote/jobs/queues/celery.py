"""Workers under Celery. A message only wakes one: which job it takes is decided in SQL.

So nothing is lost with Redis, no job is delivered twice, and a batch cannot fill the queue.
"""

import ctypes
import logging
import multiprocessing
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import Event

from celery import Celery, signals
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from stepnote import tracing
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.errors import StoreUnavailable
from stepnote.jobs.ids import new_id
from stepnote.jobs.monitoring import metrics
from stepnote.jobs.working.setbacks import reclaim_from
from stepnote.jobs.working.worker import Worker
from stepnote.settings.serving import Serving

log = logging.getLogger(__name__)

_QUEUE = "stepnote"
_TASK = "stepnote.work"
_MOST_MESSAGES = 4
_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 5}


def _app(url: str) -> Celery:
    app = Celery("stepnote", broker=url, set_as_current=False)
    app.conf.update(
        task_default_queue=_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options=_TIMEOUTS | {"max_retries": 1},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_disable_prefetch=True,  # a busy worker must leave messages to idle ones
        # This cancels only unacknowledged tasks, which ours never are. Without it Celery warns.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_enable_remote_control=False,
        worker_lost_wait=0.1,  # a dead child's result is not worth waiting for
        worker_proc_alive_timeout=120,  # a new child first clears up after the last
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def check_queue(url: str) -> None:
    with Redis.from_url(url, **_TIMEOUTS) as redis:
        redis.ping()


class Waker:
    """Sends in a thread, so that a request never waits for Redis."""

    def __init__(self, url: str) -> None:
        self._app = _app(url)
        self._redis = Redis.from_url(url, **_TIMEOUTS)
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._is_pending = Event()
        self.is_away = False

    def __call__(self) -> None:
        if not self._is_pending.is_set():
            self._is_pending.set()
            self._thread.submit(self._send)

    def _send(self) -> None:
        self._is_pending.clear()
        try:
            waiting = self._redis.llen(_QUEUE)
            assert isinstance(waiting, int)
            for _ in range(_MOST_MESSAGES - waiting):
                self._app.send_task(_TASK)
            self.is_away = False
        except (RedisError, KombuError, OSError) as error:
            if not self.is_away:
                log.warning("Redis does not answer, so idle workers stay idle (%s).", error)
            self.is_away = True


def run_worker(serving: Serving) -> None:
    """Until SIGTERM, on which it gives its jobs back with their finished steps."""
    assert serving.queue.url
    app = _app(serving.queue.url.get_secret_value())
    # Shared with the forked child, and with no lock that a killed child could keep.
    stopping = multiprocessing.RawValue(ctypes.c_bool, False)

    name = f"{socket.gethostname()}:{new_id('worker')}"  # of each child in turn
    terminated = Event()

    @cache
    def worker() -> Worker:
        """Made in the child: connections and threads do not survive a fork."""
        deployment = Deployment(serving)
        with suppress(StoreUnavailable):  # then its leases lapse
            reclaim_from(deployment, name)  # an earlier child's jobs
        return Worker(deployment, name, lambda: bool(stopping.value) or terminated.is_set())

    def work() -> None:
        # systemd signals the child as well, and Celery's handler would end it with its jobs held.
        usual = signal.signal(signal.SIGTERM, lambda *_: terminated.set())
        try:
            worker().work_while_there_is_work()
        finally:
            signal.signal(signal.SIGTERM, usual)
            terminated.clear()

    def stop(**details: object) -> None:
        stopping.value = True

    app.task(name=_TASK)(work)
    signals.worker_process_init.connect(lambda **details: worker(), weak=False)
    signals.worker_process_init.connect(lambda **details: metrics.serve(serving.server), weak=False)
    signals.worker_process_shutdown.connect(lambda **details: tracing.flush(), weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)
    signals.setup_logging.connect(lambda **details: None, weak=False)  # ours is set up already
    options = "--pool prefork --concurrency 1 --without-gossip --without-mingle --without-heartbeat"
    app.worker_main(["--quiet", "worker", *options.split()])
