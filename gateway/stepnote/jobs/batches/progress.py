"""How far a batch has got, and how long the rest will take."""

from sqlalchemy import func

from stepnote.jobs.store.database import Row, TenantTransaction
from stepnote.jobs.store.tables import FINISHED, QUEUED, RUNNING, SUCCEEDED, UNFINISHED, jobs
from stepnote.jobs.views import Batch, moment

_RECENT_JOBS = 100


def batch_view(tx: TenantTransaction, row: Row) -> Batch:
    counted = tx.select(jobs, jobs.c.status, func.count()).where(jobs.c.batch_id == row.id)
    counts = dict.fromkeys((*UNFINISHED, *FINISHED), 0)
    counts |= tx.mapping(counted.group_by(jobs.c.status))
    left = counts[QUEUED] + counts[RUNNING]
    if left:
        status = RUNNING if row.served else QUEUED
    else:
        status = "cancelled" if row.cancelled else "completed"
    return Batch.model_validate(
        {
            "id": row.id,
            "status": status,
            "total": sum(counts.values()),
            "counts": counts,
            "seconds_remaining": _seconds_remaining(tx, row, left) if left else 0,
            "warnings": row.warnings,
            "created_at": moment(row.created_at),
            "finished_at": moment(row.finished_at),
        }
    )


def _seconds_remaining(tx: TenantTransaction, row: Row, left: int) -> int | None:
    """By the pace of its latest results, which allows for whatever else the workers do."""
    done = tx.select(jobs, jobs.c.started_at, jobs.c.finished_at).where(
        jobs.c.batch_id == row.id, jobs.c.status == SUCCEEDED, jobs.c.started_at >= row.resumed_at
    )
    # The sum keeps SQLite from reading every batch's results in order, to save itself a sort.
    recent = tx.rows(done.order_by((jobs.c.finished_at + 0).desc()).limit(_RECENT_JOBS + 1))
    if not recent:
        return None
    if len(recent) > _RECENT_JOBS:
        began, count = recent[-1].finished_at, _RECENT_JOBS
    else:
        began, count = min(job.started_at for job in recent), len(recent)
    each, since_the_last = (recent[0].finished_at - began) / count, tx.now - recent[0].finished_at
    if since_the_last > each:  # it has slowed down or stopped
        each, since_the_last = (tx.now - began) / (count + 1), 0
    return max(round((left * each - since_the_last) / 1000), 1)
