"""Puts a running job back in the queue, or fails it when its tries or its time have run out."""

import logging
from collections.abc import Callable
from typing import Any

from sqlalchemy import select

from stepnote.jobs import ending
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.errors import Setback
from stepnote.jobs.store.database import Busy, Row, TenantTransaction, Transaction
from stepnote.jobs.store.tables import QUEUED, RUNNING, jobs, outages
from stepnote.settings.serving import Jobs

log = logging.getLogger(__name__)

_CRASH = Setback(
    "worker_crashed",
    "The worker stopped while it ran this job. The video may be damaged, or too large for the "
    "worker's memory; export it again as an MP4.",
)
# No worker has met the outage for this long, so nothing is known of it any more.
_OUTAGE_FORGOTTEN = 10 * 60 * 1000


def put_back(tx: TenantTransaction, row: Row, *, pause: float = 0, **values: Any) -> None:
    values |= ending.UNLEASED | {"not_before": tx.now + round(pause * 1000), "updated_at": tx.now}
    tx.run(jobs.update().where(jobs.c.id == row.id).values(status=QUEUED, **values))


def lose_a_try(tx: TenantTransaction, row: Row, setback: Setback, rules: Jobs) -> None:
    tries = row.tries + 1
    log.warning("%s lost try %d of %d: %s", row.id, tries, rules.tries, setback)
    if tries >= rules.tries:
        ending.fail(tx, jobs.c.id == row.id, setback.code, str(setback), tries=tries)
        return
    waiting = {"reason": "retry", "message": f"Try {tries} of {rules.tries} failed. {setback}"}
    pause = rules.pause * tries**2
    put_back(tx, row, pause=pause, tries=tries, waiting=waiting, waiting_since=None)


def wait_out(tx: TenantTransaction, row: Row, waiting: dict[str, str], rules: Jobs) -> None:
    """An outage is no fault of the job's, so it costs no try."""
    since = note_outage(tx, row, waiting)
    put_back(tx, row, pause=rules.pause, waiting=waiting, waiting_since=since)


def note_outage(tx: Transaction, row: Row, waiting: dict[str, str]) -> int:
    """Returns since when the job has been waiting."""
    tx.insert_new(outages, **waiting, since=tx.now, seen_at=tx.now)
    same = outages.c.reason == waiting["reason"]
    since = tx.value(outages.update().where(same).values(seen_at=tx.now).returning(outages.c.since))
    return int(row.waiting_since or max(since or tx.now, row.queued_at))


def end_outage(tx: Transaction) -> None:
    tx.run(outages.delete())


def fail_overdue(deployment: Deployment) -> None:
    seconds = deployment.serving.jobs.outage
    with deployment.database.transaction() as tx:
        limit, outage = tx.now - round(seconds * 1000), tx.row(outages.select())
        is_forgotten = outage and outage.seen_at < tx.now - _OUTAGE_FORGOTTEN
    if is_forgotten:
        with deployment.database.transaction(writes=True) as tx:
            end_outage(tx)
        outage = None
    overdue = (jobs.c.waiting_since < limit) & jobs.c.waiting.is_not(None)
    if outage and outage.since < limit:
        overdue |= (jobs.c.status == QUEUED) & (jobs.c.queued_at < limit)

    def fail(tx: TenantTransaction, row: Row) -> None:
        waiting = (
            row.waiting if (row.waiting and row.waiting_since) or not outage else outage._mapping
        )
        message = f"{waiting['message']} The job waited for {seconds:,.0f} s; retry it later."
        ending.fail(tx, jobs.c.id == row.id, f"{waiting['reason']}_unavailable", message)

    _for_each(deployment, jobs.c.status.in_((QUEUED, RUNNING)) & overdue, fail)


def reclaim_from(deployment: Deployment, worker: str) -> None:
    """For a worker that is known to be dead, whose leases need not be waited out."""
    reclaim(deployment, jobs.c.worker == worker)


def reclaim(deployment: Deployment, which: Any) -> None:
    def charge(tx: TenantTransaction, row: Row) -> None:
        lose_a_try(tx, row, _CRASH, deployment.serving.jobs)

    _for_each(deployment, (jobs.c.status == RUNNING) & which, charge)


def _for_each(
    deployment: Deployment, which: Any, change: Callable[[TenantTransaction, Row], None]
) -> None:
    with deployment.database.transaction() as tx:
        found = tx.rows(select(jobs.c.id, jobs.c.tenant).where(which).limit(500))
    busy = set()
    for job_id, tenant in found:
        if tenant in busy:
            continue
        try:
            with deployment.database.changing(tenant, hurried=True) as tx:
                if row := tx.row(jobs.select().where(jobs.c.id == job_id, which).with_for_update()):
                    change(tx, row)
        except Busy:  # the next round finds its jobs again
            busy.add(tenant)
