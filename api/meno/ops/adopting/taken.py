"""Remembers which records an account has been given, so that running again brings back no deleted memory."""

import hmac
from collections.abc import Iterable, Sequence
from datetime import datetime

from meno.ledger.database import Ledger, batches
from meno.ledger.queries import adoptions, exchanges, learners
from meno.transfer.records import ExchangeRecord

# Every account has this mark, unless it was made by the first release, which kept none.
KEPT = "kept"


def _presumed_deleted(
    records: Sequence[ExchangeRecord], present: set[str], made_at: datetime | None
) -> list[str]:
    """With no marks to go by: those that are missing, and are not known to be newer than the earlier runs."""
    signs = [made_at, *(record.created_at for record in records if record.id in present)]
    last_run = max(filter(None, signs), default=None)
    return [
        str(record.id)
        for record in records
        if record.id not in present and not (last_run and record.created_at and record.created_at > last_run)
    ]


class Taken:
    """A record's id may be its text, or a hash of it. So a mark is keyed with the collection's random id.

    The ledger does not hold that id, and whoever has the source has the text too.
    """

    def __init__(self, ledger: Ledger, source_id: str, learner: str) -> None:
        self._ledger, self._key, self._learner = ledger, source_id.encode(), learner

    def _mark(self, exchange_id: str) -> str:
        return hmac.digest(self._key, exchange_id.encode(), "sha256")[:16].hex()

    def _add(self, ids: Iterable[str], *more: str) -> None:
        with self._ledger.write(self._learner) as connection:
            learners.state(connection, self._learner)
            adoptions.add(connection, self._learner, {*map(self._mark, ids), *more})

    def note(self, records: Sequence[ExchangeRecord]) -> None:
        self._add(str(record.id) for record in records)

    def deleted_among(self, records: Sequence[ExchangeRecord]) -> set[str]:
        """The ids of those that were given to the account, and are gone."""
        ids = [str(record.id) for record in records]
        with self._ledger.read() as connection:
            marks, made_at = (
                adoptions.marks(connection, self._learner),
                learners.created_at(connection, self._learner),
            )
            present = {
                one
                for batch in batches(ids)
                for one in exchanges.known(connection, self._learner, "id", batch)
            }
        if KEPT in marks:
            return {one for one in ids if one not in present and self._mark(one) in marks}
        deleted = _presumed_deleted(records, present, made_at)
        self._add([*present, *deleted], KEPT)
        return set(deleted)
