"""What the API tells Prometheus of the stores and the queue. Every API gives the same."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stepnote.jobs.deployment import Deployment
from stepnote.jobs.errors import StoreUnavailable
from stepnote.jobs.statistics import Backlog, backlog

_PATIENCE = 3  # seconds; a frozen store must not make the whole scrape time out
_CHECKERS = ThreadPoolExecutor(8)


class Standing(Collector):
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment

    def collect(self) -> Iterator[GaugeMetricFamily]:
        checks = {"bucket": _CHECKERS.submit(self._deployment.blobs.check)}
        if url := self._deployment.serving.queue.url:
            from stepnote.jobs.queues.celery import check_queue

            checks["queue"] = _CHECKERS.submit(check_queue, url.get_secret_value())
        wait(checks.values(), _PATIENCE)
        stores = {"database": True} | {name: _passed(check) for name, check in checks.items()}
        try:
            yield from _of_the_jobs(backlog(self._deployment.database))
        except StoreUnavailable:
            stores["database"] = False
        yield _labelled("stepnote_store_up", "1 while it answers", "store", stores)


def _of_the_jobs(state: Backlog) -> Iterator[GaugeMetricFamily]:
    yield _labelled("stepnote_jobs", "Unfinished jobs", "status", state.jobs)
    yield _labelled("stepnote_jobs_ended", "In the last hour", "status", state.ended)
    yield _labelled("stepnote_jobs_failed", "In the last hour", "code", state.failures)
    yield _labelled("stepnote_outage_seconds", "So far, or 0", "reason", state.outage_seconds)
    age = state.oldest_seconds
    yield GaugeMetricFamily("stepnote_queue_age_seconds", "Of the oldest queued job", age)
    yield GaugeMetricFamily("stepnote_webhooks_pending", "In the outbox", state.webhooks)


def _labelled(name: str, about: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _passed(check: Future[None]) -> bool:
    return not check.cancel() and check.done() and check.exception() is None
