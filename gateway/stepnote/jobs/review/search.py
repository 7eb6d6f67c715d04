"""Finds the steps that hold every word of a query, in each job's latest revision."""

from pydantic import BaseModel
from sqlalchemy import func

from stepnote.jobs import documents
from stepnote.jobs.deployment import Deployment
from stepnote.jobs.review.indexing import terms_of
from stepnote.jobs.store.tables import jobs, terms


class Match(BaseModel):
    job_id: str
    custom_id: str | None
    video_id: str | None
    title: str
    approved: bool
    step_id: str
    kind: str
    audience: str
    start: float
    end: float
    instruction: str | None
    flags: list[str]


class MatchPage(BaseModel):
    items: list[Match]
    next_cursor: str | None


def search(
    deployment: Deployment, tenant: str, query: str, *, approved: bool | None, limit: int, skip: int
) -> MatchPage:
    wanted = terms_of(query)
    with deployment.database.reading(tenant) as tx:
        place, score = (terms.c.job_id, terms.c.position), func.sum(terms.c.weight)
        found = tx.select(terms, *place).where(terms.c.term.in_(wanted))
        if approved is not None:
            found = found.join(jobs).where(jobs.c.approved == approved)
        found = found.group_by(*place).having(func.count() == len(wanted), score > 0)
        found = found.order_by(score.desc(), terms.c.job_id.desc(), terms.c.position)
        hits = tx.rows(found.offset(skip).limit(limit + 1))
        rows = {hit.job_id: tx.find(jobs, hit.job_id) for hit in hits[:limit]}
        loaded = {job_id: documents.load(tx, row) for job_id, row in rows.items() if row}
    items = []
    for job_id, position in hits[:limit]:
        # It may have been edited or deleted between the two reads.
        if (row := rows[job_id]) and position < len(steps := loaded[job_id].steps):
            step = steps[position]
            items.append(
                Match(
                    job_id=job_id,
                    custom_id=row.custom_id,
                    video_id=row.video_id,
                    title=row.title,
                    approved=row.approved,
                    step_id=step.id,
                    flags=[flag.code for flag in step.flags],
                    **step.model_dump(include={"kind", "audience", "start", "end", "instruction"}),
                )
            )
    return MatchPage(items=items, next_cursor=str(skip + limit) if len(hits) > limit else None)
