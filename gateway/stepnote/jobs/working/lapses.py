"""Takes jobs from workers that have stopped renewing their leases."""

import time

from sqlalchemy import select

from stepnote.jobs.deployment import Deployment
from stepnote.jobs.store.tables import RUNNING, jobs
from stepnote.jobs.working import setbacks

_LEAST_GRACE = 2


class Lapses:
    """Leases also lapse while the database is away or the machine sleeps, which is no crash.

    So a lease is taken only after it has been seen to go unrenewed while it could be renewed.
    """

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._grace = max(deployment.serving.jobs.lease / 3, _LEAST_GRACE)
        self._late_since: dict[tuple[str, int], float] = {}

    def reclaim(self) -> None:
        earlier, self._late_since = self._late_since, {}  # forgotten if the database is away
        with self._deployment.database.transaction() as tx:
            is_late = jobs.c.lease_until < tx.now + round(self._grace * 1000)
            leases = select(jobs.c.lease, jobs.c.lease_until).where(jobs.c.status == RUNNING)
            late, has_lapsed = tx.mapping(leases.where(is_late)), jobs.c.lease_until < tx.now
        now = time.monotonic()
        late_since = {lease: earlier.get(lease, now) for lease in late.items()}
        if dead := [
            lease for (lease, _), since in late_since.items() if now - since >= self._grace
        ]:
            setbacks.reclaim(self._deployment, jobs.c.lease.in_(dead) & has_lapsed)
        self._late_since = late_since
