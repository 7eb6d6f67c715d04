"""Webhooks wait in a table, which they enter in the commit that they tell of."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from stepnote.jobs.ids import new_id
from stepnote.jobs.store.database import TenantTransaction
from stepnote.jobs.store.tables import deliveries
from stepnote.jobs.views import Delivery, moment


@dataclass(frozen=True)
class Event:
    type: str
    url: str
    data: BaseModel
    job_id: str | None = None


def add(tx: TenantTransaction, events: Sequence[Event]) -> None:
    rows = []
    for event in events:
        body = {
            "type": event.type,
            "timestamp": moment(tx.now).isoformat().replace("+00:00", "Z"),
            "data": event.data.model_dump(mode="json"),
        }
        row = {"id": new_id("msg"), "tenant": tx.tenant, "job_id": event.job_id, "url": event.url}
        row |= {"type": event.type, "body": json.dumps(body, ensure_ascii=False)}
        rows.append({**row, "due_at": tx.now, "created_at": tx.now})
    tx.insert(deliveries, rows)


def deliveries_of(tx: TenantTransaction, job_id: str) -> list[Delivery]:
    own = tx.select(deliveries).where(deliveries.c.job_id == job_id)
    return [
        Delivery(
            type=row.type,
            status="pending" if row.due_at else "failed" if row.failure else "delivered",
            attempts=row.attempts,
            failure=row.failure,
        )
        for row in tx.rows(own.order_by(deliveries.c.id))
    ]
