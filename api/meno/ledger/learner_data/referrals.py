"""What a learner asked their instructors, and the answers. A file cannot bring either in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, delete

from meno.ledger.learner_data.declaration import Arrival, OwnData
from meno.ledger.queries import courses, referrals
from meno.ledger.tables import referrals as tables


@dataclass(frozen=True)
class ExportedReferral:
    conversation_id: str
    note: str
    sent_at: datetime
    answer: str | None
    answered_at: datetime | None


def _export(connection: Connection, learner: str) -> Iterator[ExportedReferral]:
    for one in referrals.every(connection, learner):
        yield ExportedReferral(one.conversation_id, one.note, one.sent_at, one.answer, one.answered_at)


def _merge(arrival: Arrival, guest: str) -> None:
    """After the guest's conversations have been linked to their courses under the account."""
    connection, theirs = arrival.connection, referrals.every(arrival.connection, guest)
    connection.execute(delete(tables.referrals).where(tables.referrals.c.learner_id == guest))
    twins = courses.twins(connection, guest, arrival.learner) if theirs else {}
    for one in theirs:
        if courses.course_of(connection, arrival.learner, one.conversation_id) == one.course_id:
            turns = one.turns and [(twins.get(key, key), mark) for key, mark in one.turns]
            referrals.add(connection, replace(one, learner_id=arrival.learner, turns=turns))


REFERRALS = OwnData(
    name="referrals", tables=(tables.referrals,), export=_export, merge=_merge, relink=None, forget=None
)
