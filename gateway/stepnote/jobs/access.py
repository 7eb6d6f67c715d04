"""Who is asking: a tenant by its key, or the holder of a link to one job."""

import hmac
from dataclasses import dataclass

from stepnote.jobs.ids import is_id
from stepnote.jobs.review.links import TOKEN_PREFIX, find_link
from stepnote.jobs.store.database import Database, Row
from stepnote.jobs.store.tables import keys, links
from stepnote.jobs.tenants import DEFAULT_TENANT, find_key, has_had_keys

_TICKET_LIFETIME = 24 * 3600 * 1000


@dataclass(frozen=True)
class Caller:
    tenant: str
    name: str
    role: str = "tenant"  # or a link's kind
    job_id: str | None = None  # the only one that it reaches
    credential: Row | None = None  # the key or the link; a server without keys has neither


def by_token(database: Database, token: str) -> Caller | None:
    with database.transaction() as tx:
        row = find_link(tx, token) if token.startswith(TOKEN_PREFIX) else find_key(tx, token)
    return _caller(row) if row else None


def without_a_key(database: Database) -> Caller | None:
    with database.transaction() as tx:
        return None if has_had_keys(tx) else Caller(DEFAULT_TENANT, "A teacher")


def is_still_valid(database: Database, caller: Caller) -> bool:
    """For a stream, which may outlast the key that opened it."""
    if caller.credential is None:
        return without_a_key(database) is not None
    with database.transaction() as tx:
        return tx.exists(keys.c.id == caller.credential.id, keys.c.revoked_at.is_(None))


def ticket_for(database: Database, caller: Caller, job_id: str) -> str:
    """For a job's video and stills, whose URLs cannot carry a header and must not carry a key."""
    if caller.credential is None:
        return ""
    with database.transaction() as tx:
        return _ticket(caller.credential, job_id, str(tx.now + _TICKET_LIFETIME))


def by_ticket(database: Database, ticket: str, job_id: str) -> Caller | None:
    """It lapses with the key or the link that it was made for."""
    row_id, _, rest = ticket.partition(".")
    until = rest.partition(".")[0]
    if not (is_id(row_id) and ticket.isascii()):
        return None
    with database.transaction() as tx:
        key = keys.select().where(keys.c.id == row_id, keys.c.revoked_at.is_(None))
        link = links.select().where(links.c.id == row_id, links.c.expires_at > tx.now)
        row = tx.row(key if row_id.startswith("key") else link)
        if row and hmac.compare_digest(ticket, _ticket(row, job_id, until)) and int(until) > tx.now:
            return _caller(row)
    return None


def _ticket(credential: Row, job_id: str, until: str) -> str:
    signed = f"{job_id} {until}".encode(errors="replace")
    return (
        f"{credential.id}.{until}.{hmac.digest(credential.hash.encode(), signed, 'sha256').hex()}"
    )


def _caller(row: Row) -> Caller:
    if row.id.startswith("key"):
        return Caller(row.tenant, row.name, credential=row)
    return Caller(row.tenant, row.name or "A learner", row.kind, row.job_id, row)
