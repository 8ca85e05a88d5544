"""Where a learner says that their mastery of a concept is judged wrongly."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, insert, select

from meno.core.errors import ConflictError
from meno.ledger.tables import disputes

Stance = Literal["known", "shaky"]
MAX_DISPUTES = 1000


@dataclass(frozen=True)
class Dispute:
    language: str
    concept: str
    stance: Stance
    created_at: datetime


_EVERY = (
    select(*disputes.c["language", "concept", "stance", "created_at"])
    .where(disputes.c.learner_id == bindparam("learner"))
    .order_by(*disputes.c["language", "concept"])
)


def every(connection: Connection, learner: str) -> list[Dispute]:
    return [Dispute(*row) for row in connection.execute(_EVERY, {"learner": learner})]


def remove(connection: Connection, learner: str, language: str, concept: str) -> None:
    row = (disputes.c.learner_id == learner, disputes.c.language == language, disputes.c.concept == concept)
    connection.execute(delete(disputes).where(*row))


def put(connection: Connection, learner: str, arriving: Sequence[Dispute], *, limited: bool = True) -> int:
    """Of two about one concept, the later stays. Returns how many were written."""
    held = {(one.language, one.concept): one for one in every(connection, learner)}
    new = {
        key: one
        for one in sorted(arriving, key=lambda one: one.created_at)
        if (key := (one.language, one.concept)) not in held or held[key].created_at < one.created_at
    }
    if limited and len(held | new) > max(len(held), MAX_DISPUTES):
        raise ConflictError(
            f"disputes: together with those already here, there would be over {MAX_DISPUTES}."
        )
    for key, one in new.items():
        remove(connection, learner, *key)
        connection.execute(insert(disputes).values(learner_id=learner, **vars(one)))
    return len(new)
