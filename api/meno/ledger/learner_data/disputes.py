"""Disputes of mastery. They hold no text of the learner's, and hang on no exchange."""

from collections.abc import Sequence
from typing import Annotated

from meno.core import fields
from meno.core.records import Record
from meno.ledger import tables
from meno.ledger.learner_data.declaration import Arrival, LearnerData
from meno.ledger.queries import disputes
from meno.ledger.queries.disputes import MAX_DISPUTES, Dispute, Stance


class DisputeRecord(Record):
    language: fields.Language
    concept: fields.Id
    stance: Annotated[Stance, fields.Lowered]
    created_at: fields.Moment


def _load(arrival: Arrival, records: Sequence[DisputeRecord]) -> int:
    # No checked work could outweigh one that is dated in the future.
    arriving = [Dispute(r.language, r.concept, r.stance, min(r.created_at, arrival.now)) for r in records]
    return disputes.put(arrival.connection, arrival.learner, arriving, limited=arrival.limited)


def _merge(arrival: Arrival, guest: str) -> None:
    theirs = disputes.every(arrival.connection, guest)
    disputes.put(arrival.connection, arrival.learner, theirs, limited=arrival.limited)


DISPUTES = LearnerData(
    name="disputes",
    tables=(tables.disputes,),
    export=disputes.every,
    record=DisputeRecord,
    most=MAX_DISPUTES,
    arrives_with=None,
    load=_load,
    merge=_merge,
    relink=None,
    forget=None,
)
