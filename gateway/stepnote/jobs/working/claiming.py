"""Chooses the next job: tenants take turns, and so do a tenant's batches and single jobs."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, false, func, select

from stepnote.jobs.deployment import Deployment
from stepnote.jobs.store.database import Busy, Row, TenantTransaction, Transaction
from stepnote.jobs.store.tables import QUEUED, RUNNING, batches, jobs, tenants


@dataclass(frozen=True)
class Spare:
    """What a full worker takes all the same, beside jobs that will keep it busy for long."""

    longest: float  # in seconds of video
    unmeasured: bool  # a single job whose video must be fetched to know its length
    tenants_but: Sequence[str] | None  # any job of any other tenant


@dataclass(frozen=True)
class Room:
    is_empty: bool = True
    can_empty: bool = True  # soon, by taking nothing more
    spare: Spare | None = None


def has_work(deployment: Deployment) -> bool:
    with deployment.database.transaction() as tx:
        return tx.exists(_is_ready(tx))


def claim(deployment: Deployment, worker: str, room: Room) -> Row | None:
    # A job's last try is made alone, so that a neighbour's crash is never what fails it.
    last_try = max(deployment.serving.jobs.tries - 1, 1)
    with deployment.database.transaction() as tx:
        eligible = _is_ready(tx) & _fits(room, last_try)
        waiting = tx.values(_tenants_in_turn(eligible))
    for tenant in waiting:
        with suppress(Busy), deployment.database.changing(tenant, hurried=True) as tx:
            row = _next_of(tx, eligible)
            if row is None:
                continue
            if row.tries >= last_try and not room.is_empty:
                return None
            return _lease(tx, row, worker, deployment.serving.jobs.lease)
    return None


def _is_ready(tx: Transaction) -> Any:
    twin = jobs.alias("twin")
    twin_runs = exists().where(
        twin.c.run_key == jobs.c.run_key, twin.c.status == RUNNING, twin.c.tenant == jobs.c.tenant
    )
    return (jobs.c.status == QUEUED) & (jobs.c.not_before <= tx.now) & ~twin_runs


def _fits(room: Room, last_try: int) -> Any:
    fits: Any = ~false() if room.can_empty else jobs.c.tries < last_try
    if spare := room.spare:
        slips_in = jobs.c.duration <= spare.longest
        if spare.unmeasured:
            slips_in |= jobs.c.duration.is_(None) & jobs.c.batch_id.is_(None)
        if spare.tenants_but is not None:
            slips_in |= jobs.c.tenant.not_in(spare.tenants_but)
        fits &= slips_in
    return fits


def _tenants_in_turn(eligible: Any) -> Any:
    own = jobs.c.tenant == tenants.c.name
    running = select(func.count()).where(own, jobs.c.status == RUNNING).scalar_subquery()
    waiting = select(tenants.c.name).where(exists().where(own, eligible))
    return waiting.order_by(running, tenants.c.served)


def _next_of(tx: TenantTransaction, eligible: Any) -> Row | None:
    singles = tx.value(select(tenants.c.singles_served).where(tenants.c.name == tx.tenant))
    open_batches = tx.select(batches, batches.c.served, batches.c.id)
    lines = [(singles, None), *tx.rows(open_batches.where(batches.c.finished_at.is_(None)))]
    for _, batch_id in sorted(lines, key=lambda line: line[0]):
        in_line = tx.select(jobs).where(jobs.c.batch_id == batch_id, eligible)
        if row := tx.row(in_line.order_by(jobs.c.rank, jobs.c.id).limit(1)):
            return row
    return None


def _lease(tx: TenantTransaction, row: Row, worker: str, seconds: float) -> Row | None:
    turn = tx.value(select(func.max(tenants.c.served))) + 1
    served = {"served": turn} if row.batch_id else {"served": turn, "singles_served": turn}
    tx.run(tenants.update().where(tenants.c.name == tx.tenant).values(served))
    if row.batch_id:
        tx.run(batches.update().where(batches.c.id == row.batch_id).values(served=turn))
    change = jobs.update().where(jobs.c.id == row.id).returning(jobs)
    return tx.row(
        change.values(
            status=RUNNING,
            lease=secrets.token_hex(16),
            lease_until=tx.now + round(seconds * 1000),
            worker=worker,
            started_at=row.started_at or tx.now,
            updated_at=tx.now,
            # An outage is not over until the job has got past it.
            waiting=row.waiting if row.waiting_since else None,
        )
    )
