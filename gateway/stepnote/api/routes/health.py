"""Probes and metrics. They need no key, and name no tenant."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from stepnote.api.context import Stores
from stepnote.jobs.statistics import backlog
from stepnote.jobs.tenants import has_had_keys

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def is_alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def is_ready(stores: Stores) -> dict[str, str]:
    """Redis is not asked, since jobs are accepted without it."""
    with stores.database.transaction() as tx:
        has_had_keys(tx)  # which every request asks first
    stores.blobs.check()
    return {"status": "ok"}


@router.get("/metrics")
def metrics(stores: Stores) -> Response:
    state, registry = backlog(stores.database), CollectorRegistry()
    jobs = Gauge("stepnote_jobs", "Unfinished jobs", ["status"], registry=registry)
    for status, count in state.jobs.items():
        jobs.labels(status).set(count)
    age = Gauge("stepnote_queue_age_seconds", "Of the oldest queued job", registry=registry)
    age.set(state.oldest_seconds)
    Gauge("stepnote_webhooks_pending", "In the outbox", registry=registry).set(state.webhooks)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
