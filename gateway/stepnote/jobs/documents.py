"""A job's document, in revisions. The first is the model's, and none is ever changed."""

from collections import Counter

from sqlalchemy import select

from stepnote.document import Document
from stepnote.jobs.errors import Refusal, not_found
from stepnote.jobs.review import indexing
from stepnote.jobs.store.database import Row, TenantTransaction
from stepnote.jobs.store.tables import flags, jobs, revisions

ANY_FLAG = "any"


def save(tx: TenantTransaction, job: Row, document: Document, author: str | None) -> int:
    """Returns the new revision's number."""
    number: int = (job.revision or 0) + 1
    approval = document.approval and document.approval.model_dump()
    revision = {"job_id": job.id, "number": number, "author": author, "created_at": tx.now}
    revision |= {"approved": bool(approval), "document": document.model_dump_json()}
    tx.insert(revisions, [revision])

    counts = Counter(code for step in document.steps for code in {f.code for f in step.flags})
    tx.run(flags.delete().where(flags.c.job_id == job.id))
    codes = {*counts, ANY_FLAG} if counts else set()
    tx.insert(flags, [{"job_id": job.id, "tenant": tx.tenant, "code": code} for code in codes])

    indexing.index(tx, job.id, document)

    summary: dict[str, object] = {
        "revision": number,
        "approved": bool(approval),
        "approval": approval,
    }
    summary |= {"title": document.title, "flags": dict(sorted(counts.items()))}
    tx.run(jobs.update().where(jobs.c.id == job.id).values(updated_at=tx.now, **summary))
    return number


def load(tx: TenantTransaction, job: Row, number: int | None = None) -> Document:
    """The latest revision, unless another is named."""
    if job.revision is None:
        raise Refusal(
            "wrong_status",
            f"The job's status is {job.status}, so it has no document; ask once it has succeeded.",
        )
    if not 1 <= (number := number or job.revision) <= job.revision:
        raise not_found("revision")
    which = (revisions.c.job_id == job.id) & (revisions.c.number == number)
    return Document.model_validate_json(tx.value(select(revisions.c.document).where(which)))
