"""How the queue stands, over all tenants."""

from dataclasses import dataclass

from sqlalchemy import func, select

from stepnote.jobs.store.database import Database
from stepnote.jobs.store.tables import QUEUED, UNFINISHED, deliveries, jobs


@dataclass(frozen=True)
class Backlog:
    jobs: dict[str, int]
    oldest_seconds: float
    webhooks: int


def backlog(database: Database) -> Backlog:
    with database.transaction() as tx:
        counted = select(jobs.c.status, func.count()).where(jobs.c.status.in_(UNFINISHED))
        counts = tx.mapping(counted.group_by(jobs.c.status))
        oldest = tx.value(select(func.min(jobs.c.queued_at)).where(jobs.c.status == QUEUED))
        return Backlog(
            jobs=dict.fromkeys(UNFINISHED, 0) | counts,
            oldest_seconds=(tx.now - oldest) / 1000 if oldest else 0,
            webhooks=tx.value(select(func.count()).where(deliveries.c.due_at > 0)),
        )
