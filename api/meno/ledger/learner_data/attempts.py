"""Attempts. A rematch's go with the exchange that its code was taken from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, select

from meno.core import fields
from meno.core.errors import ConflictError
from meno.core.fields import Cleaned, Lowered, Printable, length
from meno.core.records import Record
from meno.core.runs import Run
from meno.core.vocabulary import (
    DEFAULT_DIFFICULTY,
    MAX_ATTEMPTS,
    MAX_ID_CHARS,
    MAX_WORK_CHARS,
    AttemptKind,
    AttemptOutcome,
)
from meno.ledger import tables
from meno.ledger.database import batches
from meno.ledger.learner_data.declaration import Arrival, LearnerData
from meno.ledger.learner_data.notes import without_their_question
from meno.ledger.queries import attempts, streaming
from meno.ledger.queries.attempts import REMATCH, Attempt
from meno.ledger.records import Exchange

MAX_MISCONCEPTION_CHARS, MAX_MISCONCEPTIONS = 80, 20
_Count = Annotated[int, Field(ge=0, le=1_000_000)]
_Misconception = Annotated[str, length(MAX_MISCONCEPTION_CHARS, 1), Cleaned, Printable]


class AttemptRecord(Record):
    id: fields.Id
    item: Annotated[str, length(len(REMATCH) + MAX_ID_CHARS, 1), Cleaned, Printable]
    kind: Annotated[AttemptKind, Lowered]
    language: fields.Language
    level: fields.DifficultyName = DEFAULT_DIFFICULTY
    concepts: fields.Tags = ()
    started_at: fields.Moment
    updated_at: fields.Moment
    outcome: Annotated[AttemptOutcome, Lowered] = "open"
    failures: _Count = 0
    hints: _Count = 0
    misconceptions: Annotated[tuple[_Misconception, ...], Field(max_length=MAX_MISCONCEPTIONS)] = ()
    conversation_id: fields.Id | None = None
    answer: Annotated[str, length(MAX_WORK_CHARS), Cleaned] = ""
    run: Run | None = None


def _missing(connection: Connection, learner: str, ids: Sequence[str]) -> set[str]:
    columns, missing = tables.attempts.c, set(ids)
    for batch in batches(ids):
        held = select(columns.id).where(columns.learner_id == learner, columns.id.in_(batch))
        missing.difference_update(connection.scalars(held))
    return missing


def _require_room(connection: Connection, learner: str, ids: Sequence[str]) -> None:
    new = _missing(connection, learner, ids)
    if new and attempts.count(connection, learner) + len(new) > MAX_ATTEMPTS:
        raise ConflictError(
            f"attempts: together with those already here, there would be over {MAX_ATTEMPTS}."
        )


def _add(arrival: Arrival, arriving: Sequence[Attempt]) -> int:
    connection, learner, by_id = arrival.connection, arrival.learner, {one.id: one for one in arriving}
    if arrival.limited:
        _require_room(connection, learner, list(by_id))
    new = _missing(connection, learner, list(by_id))
    attempts.add(connection, learner, [attempt for name, attempt in by_id.items() if name in new])
    return len(new)


def _load(arrival: Arrival, records: Sequence[AttemptRecord]) -> int:
    # One that is dated in the future would hide every later attempt at its item.
    return _add(
        arrival, [replace(Attempt(**vars(r)), updated_at=min(r.updated_at, arrival.now)) for r in records]
    )


def _merge(arrival: Arrival, guest: str) -> None:
    _add(arrival, attempts.latest(arrival.connection, guest, with_work=True))


def _forget(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    sources = without_their_question(connection, learner, gone)
    attempts.remove(connection, learner, attempts.at(*(REMATCH + source for source in sources)))


ATTEMPTS = LearnerData(
    name="attempts",
    tables=(tables.attempts,),
    export=streaming.every_attempt,
    record=AttemptRecord,
    most=MAX_ATTEMPTS,
    arrives_with=None,
    load=_load,
    require_room=_require_room,
    merge=_merge,
    relink=attempts.relink,
    forget=_forget,
)
