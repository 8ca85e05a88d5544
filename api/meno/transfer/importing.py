"""Adds a validated file to a learner's memory. Importing it again, or after a crash, adds only what is missing."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, select

from meno.core.fields import now
from meno.ledger import tables
from meno.ledger.database import Ledger
from meno.ledger.learner_data import DECLARED
from meno.ledger.learner_data.declaration import Arrival
from meno.ledger.learner_data.notes import NOTES, note_from
from meno.ledger.queries import conversations, exchanges, learners, notes
from meno.ledger.records import Encoding, Exchange, Note, Source, new_id
from meno.memory.lifecycle import consolidated
from meno.memory.notes.changes import NoteChanges
from meno.memory.notes.notebook import outdated_by_meeting
from meno.memory.store import Store
from meno.search.once import reusing_results
from meno.transfer.checking import EXCHANGES, CheckedFile
from meno.transfer.readers import Item
from meno.transfer.records import ExchangeRecord, ImportFile

# More than this are skipped all the same, but not listed.
MAX_CONFLICTS = 20_000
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


def _conflicting(
    connection: Connection, learner: str, batch: Sequence[tuple[ExchangeRecord, Exchange]]
) -> list[str]:
    """The ids under which the learner has other text."""
    columns, ids = tables.exchanges.c, [exchange.id for _, exchange in batch]
    query = select(columns.id, columns.digest).where(columns.learner_id == learner, columns.id.in_(ids))
    held = {row.id: row.digest for row in connection.execute(query)}
    return [e.id for _, e in batch if e.id in held and held[e.id] != e.digest]


def _begin(
    ledger: Ledger, learner: str, file: CheckedFile, moment: datetime, apply_retention: bool
) -> ImportProgress:
    """Refuses a file that the learner has no room for, or loads its notes and whatever else is small."""
    whole = {d.name: list(file.records(d.name)) for d in DECLARED if not (d.arrives_with or d.require_room)}
    with ledger.read() as connection:
        own = notes.every(connection, learner)
        for data in DECLARED:
            if data.require_room:
                data.require_room(connection, learner, file.ids(data.name))
    outdated = outdated_by_meeting(own, [note_from(record, moment) for record in whole[NOTES.name]])
    file_days = file.outline.retention_days
    with ledger.write(learner) as connection:
        # A period that came with a file must not start deleting what the learner already had here.
        is_new = learners.state(connection, learner).revision == 0 and not learners.retention(
            connection, learner
        )
        if days := file_days if is_new and apply_retention else None:
            learners.set_retention(connection, learner, days)
        arrival = Arrival(connection, learner, moment, outdated)
        added = {d.name: d.load(arrival, whole[d.name]) if d.name in whole else 0 for d in DECLARED}
    return ImportProgress(0, 0, file.exchange_count, (), added, file_days, days)


def import_notes(ledger: Ledger, learner: str, given: Sequence[Note]) -> None:
    with closing(CheckedFile([(EXCHANGES, []), (NOTES.name, map(Item, map(vars, given)))])) as file:
        _begin(ledger, learner, file, now(), False)


@reusing_results()
def _store(
    store: Store,
    learner: str,
    file: CheckedFile,
    batch: Sequence[tuple[ExchangeRecord, Exchange]],
    encode: Callable[[Exchange], Encoding | None],
    moment: datetime,
) -> Counter[str]:
    """In one transaction, with all that hangs on them. Returns how many of each kind were added."""
    # Notes are worked out from the exchanges only if the file has no say on them.
    has_notes = NOTES.name in file.outline.model_fields_set
    batch = [(record, _described(store, record, bare)) for record, bare in batch]
    encoded = {exchange.id: encode(exchange) for _, exchange in batch}
    hanging = {
        data: {key: file.find(data.name, key) for key in {getattr(e, data.arrives_with) for _, e in batch}}
        for data in DECLARED
        if data.arrives_with
    }
    noted = NoteChanges(store.ledger.read, learner)
    for _, exchange in () if has_notes else batch:
        noted.take_from(exchange)
    with store.ledger.write(learner) as connection:
        learners.state(connection, learner)
        # Again, because the same file may be arriving twice at once.
        new = [exchange for _, exchange in _unseen(connection, learner, batch)]
        exchanges.add(
            connection, learner, [(exchange, encoded[exchange.id]) for exchange in new], grouped=file.is_filed
        )
        added, arrival = Counter({EXCHANGES: len(new)}), Arrival(connection, learner, moment)
        for data, records in hanging.items():
            found = (records.pop(getattr(exchange, str(data.arrives_with)), None) for exchange in new)
            added[data.name] = data.load(arrival, list(filter(None, found)))
        for exchange in new:
            conversations.extend(connection, learner, exchange)
        if new:
            noted.write(connection)
    store.changed()
    return added


def import_file(
    store: Store,
    learner: str,
    file: CheckedFile | ImportFile,
    encode: Callable[[Exchange], Encoding | None] | None = None,
    *,
    apply_retention: bool = True,
    require_room: Callable[[], None] = lambda: None,
) -> Generator[ImportProgress]:
    """Yields after each batch, which is then durable and searchable. It closes the file.

    `require_room` is called before each batch that adds something, and may end the import by raising.
    """
    moment, imported, seen = now(), 0, 0
    conflicts: list[str] = []
    with closing(CheckedFile.of(file) if isinstance(file, ImportFile) else file) as file:
        yield (begun := _begin(store.ledger, learner, file, moment, apply_retention))
        added = Counter(begun.added)
        for data in DECLARED:
            for records in file.batches(data.name) if data.require_room else ():
                require_room()
                with store.ledger.write(learner) as connection:
                    learners.state(connection, learner)
                    added[data.name] += data.load(Arrival(connection, learner, moment), records)
                yield replace(begun, added=dict(added))
        for records in file.batches(EXCHANGES):
            batch = [(record, _bare(record, moment)) for record in records]
            with store.ledger.read() as connection:
                conflicts += _conflicting(connection, learner, batch)[: MAX_CONFLICTS - len(conflicts)]
                batch = _unseen(connection, learner, batch)
            if batch:
                require_room()
                stored = _store(store, learner, file, batch, encode or store.encode, moment)
                imported += stored.pop(EXCHANGES)
                added.update(stored)
            seen += len(records)
            yield replace(
                begun, imported=imported, skipped=seen - imported, conflicts=conflicts, added=dict(added)
            )
