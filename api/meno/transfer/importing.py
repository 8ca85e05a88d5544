"""Adds a validated file to a learner's memory. Importing it again, or after a crash, adds only what is missing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from meno.core.fields import now
from meno.ledger.database import batches
from meno.ledger.queries import cards, conversations, exchanges, learners
from meno.ledger.queries.cards import Card, Review
from meno.ledger.records import Conversation, Encoding, Exchange, Note, Source, new_id
from meno.memory.lifecycle import consolidated
from meno.memory.notes.notebook import import_notes
from meno.memory.store import Store
from meno.transfer.records import CardRecord, ExchangeRecord, ImportFile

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


def _bare(record: ExchangeRecord, moment: datetime) -> Exchange:
    given = record.model_dump(exclude=_TRAITS | {"sources"})
    given.update(id=record.id or new_id(), created_at=record.created_at or moment)
    return Exchange(
        **given,
        sources=tuple(Source(**source.model_dump()) for source in record.sources),
    )


def _described(store: Store, record: ExchangeRecord, bare: Exchange) -> Exchange:
    given = record.model_dump(include=_TRAITS, exclude_none=True)
    return consolidated(replace(store.described(bare), **given))


def exchange_from(store: Store, record: ExchangeRecord) -> Exchange:
    return _described(store, record, _bare(record, now()))


def _card(record: CardRecord) -> Card:
    reviews = sorted(
        (Review(**review.model_dump()) for review in record.reviews), key=lambda r: r.reviewed_at
    )
    return Card(
        record.id,
        record.front,
        record.back,
        record.dropped,
        record.due or (None if record.dropped else now()),
        tuple(reviews),
    )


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


def import_file(
    store: Store, learner: str, file: ImportFile, encode: Callable[[Exchange], Encoding | None] | None = None
) -> Iterator[ImportProgress]:
    """Yields after each batch, which is then durable and searchable."""
    moment, imported, seen = now(), 0, 0
    conflicts: list[str] = []
    decked = {record.id: _card(record) for record in file.cards}
    titled = {record.id: Conversation(**record.model_dump()) for record in file.conversations}
    given = [Note(n.id or new_id(), n.text, n.source_id, n.created_at or moment) for n in file.notes]
    import_notes(store.ledger, learner, given)
    with store.ledger.write() as connection:
        # A period that came with a file must not start deleting what the learner already had here.
        if learners.state(connection, learner).revision == 0 and not learners.retention(connection, learner):
            learners.set_retention(connection, learner, file.retention_days)
    yield ImportProgress(0, 0, len(file.exchanges))
    for records in batches(file.exchanges, _BATCH):
        with store.ledger.read() as connection:
            batch = [(record, _bare(record, moment)) for record in records]
            held = exchanges.by_ids(connection, learner, [bare.id for _, bare in batch])
            conflicts += [bare.id for _, bare in batch if held.get(bare.id, bare).digest != bare.digest]
            batch = _unseen(connection, learner, batch)
        batch = [(record, _described(store, record, bare)) for record, bare in batch]
        encoded = {exchange.id: (encode or store.encode)(exchange) for _, exchange in batch}
        with store.ledger.write() as connection:
            learners.state(connection, learner)
            # Again, because the same file may be arriving twice at once.
            new = [exchange for _, exchange in _unseen(connection, learner, batch)]
            exchanges.add(connection, learner, [(exchange, encoded[exchange.id]) for exchange in new])
            for exchange in new:
                if card := decked.get(exchange.id):
                    cards.put(
                        connection, learner, exchanges.require(connection, learner, exchange.id)[0], card
                    )
                conversation = titled.pop(exchange.conversation_id or "", None)
                if conversation and not conversations.find(connection, learner, conversation.id):
                    conversations.add(connection, learner, conversation)
                conversations.extend(connection, learner, exchange)
        store.changed()
        imported, seen = imported + len(new), seen + len(records)
        yield ImportProgress(imported, seen - imported, len(file.exchanges), conflicts)
