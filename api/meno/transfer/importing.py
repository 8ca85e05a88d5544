"""Adds a validated file to a learner's memory. Importing it again, or after a crash, adds only what is missing."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from meno.core.fields import now
from meno.ledger.database import Ledger, batches
from meno.ledger.learner_data import DECLARED
from meno.ledger.learner_data.declaration import Arrival
from meno.ledger.learner_data.notes import NOTES, note_from
from meno.ledger.learner_data.problems import PROBLEMS
from meno.ledger.queries import conversations, exchanges, learners, notes
from meno.ledger.records import Encoding, Exchange, Note, Source, new_id
from meno.memory.lifecycle import consolidated
from meno.memory.notes.notebook import outdated_by_meeting, take_notes
from meno.memory.store import Store
from meno.transfer.records import ExchangeRecord, ImportFile

# Others' writes wait for at most one batch.
_BATCH = 100
_TRAITS = {"kind", "mood", "importance", "tags", "topics"}


@dataclass(frozen=True)
class ImportProgress:
    imported: int
    skipped: int
    total: int
    # Ids that were skipped although the learner's memory of that id has other text.
    conflicts: Sequence[str] = ()
    # How many of each declared kind of data were added.
    added: Mapping[str, int] = field(default_factory=dict)
    # The file's retention period, and the same if this import switched it on.
    file_retention_days: int | None = None
    retention_days: int | None = None


def _bare(record: ExchangeRecord, moment: datetime) -> Exchange:
    given = record.model_dump(exclude=_TRAITS | {"sources", "run", "checks"})
    given.update(id=record.id or new_id(), created_at=record.created_at or moment)
    return Exchange(
        **given,
        sources=tuple(Source(**source.model_dump()) for source in record.sources),
        run=record.run,
        checks=record.checks,
    )


def _described(store: Store, record: ExchangeRecord, bare: Exchange) -> Exchange:
    given = record.model_dump(include=_TRAITS, exclude_none=True)
    return consolidated(replace(store.described(bare), **given))


def exchange_from(store: Store, record: ExchangeRecord) -> Exchange:
    return _described(store, record, _bare(record, now()))


def _unseen(
    connection: Connection, learner: str, batch: Sequence[tuple[ExchangeRecord, Exchange]]
) -> list[tuple[ExchangeRecord, Exchange]]:
    ids = exchanges.known(connection, learner, "id", [exchange.id for _, exchange in batch])
    digests = exchanges.known(connection, learner, "digest", [exchange.digest for _, exchange in batch])
    unseen = []
    for record, exchange in batch:
        if exchange.id not in ids and (record.id or exchange.digest not in digests):
            ids.add(exchange.id)
            digests.add(exchange.digest)
            unseen.append((record, exchange))
    return unseen


def _begin(
    ledger: Ledger, learner: str, file: ImportFile, moment: datetime, apply_retention: bool
) -> ImportProgress:
    """Loads what hangs on no exchange."""
    with ledger.read() as connection:
        own = notes.every(connection, learner)
    outdated = outdated_by_meeting(own, [note_from(record, moment) for record in getattr(file, NOTES.name)])
    with ledger.write(learner) as connection:
        # A period that came with a file must not start deleting what the learner already had here.
        is_new = learners.state(connection, learner).revision == 0 and not learners.retention(
            connection, learner
        )
        if days := file.retention_days if is_new and apply_retention else None:
            learners.set_retention(connection, learner, days)
        arrival = Arrival(connection, learner, moment, outdated)
        added = {d.name: 0 if d.arrives_with else d.load(arrival, getattr(file, d.name)) for d in DECLARED}
    return ImportProgress(0, 0, len(file.exchanges), (), added, file.retention_days, days)


def import_notes(ledger: Ledger, learner: str, given: Sequence[Note]) -> None:
    _begin(
        ledger, learner, ImportFile.model_validate({"exchanges": [], "notes": map(vars, given)}), now(), False
    )


def _load_with(
    arrival: Arrival, new: Sequence[Exchange], waiting: Mapping[str, dict[str, Any]]
) -> dict[str, int]:
    """Loads what hangs on these exchanges, and takes it out of `waiting`."""
    added = {}
    for data in DECLARED:
        if data.arrives_with:
            found = (waiting[data.name].pop(getattr(exchange, data.arrives_with), None) for exchange in new)
            added[data.name] = data.load(arrival, [record for record in found if record])
    return added


def import_file(
    store: Store,
    learner: str,
    file: ImportFile,
    encode: Callable[[Exchange], Encoding | None] | None = None,
    *,
    apply_retention: bool = True,
) -> Iterator[ImportProgress]:
    """Yields after each batch, which is then durable and searchable."""
    moment, imported, seen = now(), 0, 0
    conflicts: list[str] = []
    waiting = {
        d.name: {record.id: record for record in getattr(file, d.name)} for d in DECLARED if d.arrives_with
    }
    yield (begun := _begin(store.ledger, learner, file, moment, apply_retention))
    added = Counter(begun.added)
    # Notes and problems are worked out from the exchanges only if the file has no say on them.
    is_filed, has_notes = (data.name in file.model_fields_set for data in (PROBLEMS, NOTES))
    for records in batches(file.exchanges, _BATCH):
        with store.ledger.read() as connection:
            batch = [(record, _bare(record, moment)) for record in records]
            held = exchanges.by_ids(connection, learner, [bare.id for _, bare in batch])
            conflicts += [bare.id for _, bare in batch if held.get(bare.id, bare).digest != bare.digest]
            batch = _unseen(connection, learner, batch)
        batch = [(record, _described(store, record, bare)) for record, bare in batch]
        encoded = {exchange.id: (encode or store.encode)(exchange) for _, exchange in batch}
        with store.ledger.write(learner) as connection:
            learners.state(connection, learner)
            # Again, because the same file may be arriving twice at once.
            new = [exchange for _, exchange in _unseen(connection, learner, batch)]
            exchanges.add(
                connection, learner, [(exchange, encoded[exchange.id]) for exchange in new], grouped=is_filed
            )
            added.update(_load_with(Arrival(connection, learner, moment), new, waiting))
            for exchange in new:
                conversations.extend(connection, learner, exchange)
                if not has_notes:
                    take_notes(connection, learner, exchange)
        store.changed()
        imported, seen = imported + len(new), seen + len(records)
        yield replace(
            begun, imported=imported, skipped=seen - imported, conflicts=conflicts, added=dict(added)
        )
