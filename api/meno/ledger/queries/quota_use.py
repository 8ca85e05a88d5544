"""What each learner has used of their quotas."""

from collections.abc import Mapping
from typing import Literal

from sqlalchemy import Connection, insert, select, update

from meno.ledger.tables import quota_use

# Bytes that are stored, and passages that were embedded today: apart from imports, and for them.
Quota = Literal["storage", "embedding", "import_embedding"]
DAILY: tuple[Quota, ...] = ("embedding", "import_embedding")


def of_learner(connection: Connection, learner: str, day: str) -> dict[Quota, int]:
    """Without `storage` if that has never been counted."""
    row = connection.execute(select(quota_use).where(quota_use.c.learner_id == learner)).first()
    used = {quota: getattr(row, quota) if row and row.day == day else 0 for quota in DAILY}
    if row and row.storage is not None:
        used["storage"] = row.storage
    return used


def put(connection: Connection, learner: str, day: str, used: Mapping[Quota, int]) -> None:
    values = {"day": day, **{str(quota): amount for quota, amount in used.items()}}
    if not connection.execute(update(quota_use).where(quota_use.c.learner_id == learner), values).rowcount:
        connection.execute(insert(quota_use), {"learner_id": learner, **values})
