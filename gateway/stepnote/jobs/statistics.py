"""How the queue stands, over all tenants."""

from dataclasses import dataclass

from sqlalchemy import func, select

from stepnote.jobs.store.database import Database
from stepnote.jobs.store.tables import (
    FAILED,
    FINISHED,
    QUEUED,
    UNFINISHED,
    deliveries,
    jobs,
    outages,
)

_HOUR = 3_600_000


@dataclass(frozen=True)
class Backlog:
    jobs: dict[str, int]
    oldest_seconds: float
    webhooks: int
    # In the last hour. Read from SQL, since a worker that crashes cannot count its own failures.
    ended: dict[str, int]
    failures: dict[str, int]  # by their code
    outage_seconds: dict[str, float]  # by what the jobs wait for


def backlog(database: Database) -> Backlog:
    with database.transaction() as tx:
        by_status = select(jobs.c.status, func.count()).group_by(jobs.c.status)
        counts = tx.mapping(by_status.where(jobs.c.status.in_(UNFINISHED)))
        oldest = tx.value(select(func.min(jobs.c.queued_at)).where(jobs.c.status == QUEUED))
        is_recent = jobs.c.finished_at > tx.now - _HOUR
        ended = tx.mapping(by_status.where(jobs.c.status.in_(FINISHED), is_recent))
        code = jobs.c.error["code"].as_string().label("code")
        by_code = select(code, func.count()).where(jobs.c.status == FAILED, is_recent)
        began = tx.mapping(select(outages.c.reason, outages.c.since))
        return Backlog(
            jobs=dict.fromkeys(UNFINISHED, 0) | counts,
            oldest_seconds=(tx.now - oldest) / 1000 if oldest else 0,
            webhooks=tx.value(select(func.count()).where(deliveries.c.due_at > 0)),
            ended=dict.fromkeys(FINISHED, 0) | ended,
            failures=tx.mapping(by_code.group_by("code")),
            outage_seconds={
                r: (tx.now - began.get(r, tx.now)) / 1000 for r in ("models", "storage")
            },
        )
