"""Search over a tenant's steps."""

from typing import Annotated

from fastapi import APIRouter, Query

from stepnote.api.context import Stores, Tenant
from stepnote.jobs.review import search

router = APIRouter(tags=["Search"])


@router.get("/search")
def search_steps(
    stores: Stores,
    tenant: Tenant,
    q: Annotated[str, Query(min_length=1, max_length=200, examples=["boiling water"])],
    approved: bool | None = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    cursor: Annotated[int, Query(ge=0, le=1_000_000, description="`next_cursor`.")] = 0,
) -> search.MatchPage:
    """The steps that hold every word, best first, each with its video and its time."""
    return search.search(stores, tenant, q, approved=approved, limit=limit, skip=cursor)
