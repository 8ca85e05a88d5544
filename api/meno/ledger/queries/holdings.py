"""The indexes that follow the ledger, and how far each one's copy of each partition can be trusted."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, literal, select, update

from meno.ledger import shared_rows
from meno.ledger.tables import holdings, indexes, outbox, partitions

# Chroma only marks deleted rows, and with many marked it stops returning some live ones.
_REBUILD_AT_DELETED_SHARE = 0.25
_REBUILD_AT_LEAST = 200


@dataclass(frozen=True)
class Enrolment:
    model: str
    refilling: bool


_VOUCHES = (
    select(holdings.c.doubted)
    .join(indexes)
    .where(
        holdings.c.index_id == bindparam("index"),
        holdings.c.partition == bindparam("partition"),
        indexes.c.model == bindparam("model"),
    )
)
_TERM = select(indexes.c.term).where(indexes.c.id == bindparam("index"))
_IS_WORN = (holdings.c.deleted_count >= _REBUILD_AT_LEAST) & (
    holdings.c.deleted_count >= partitions.c.vector_count * _REBUILD_AT_DELETED_SHARE
)
_NEXT_TWO = (
    select(holdings.c.partition)
    .join(partitions)
    .where(holdings.c.index_id == bindparam("index"))
    .order_by(holdings.c.partition)
    .limit(2)
)
_STALE, _STALE_OR_WORN = _NEXT_TWO.where(holdings.c.stale), _NEXT_TWO.where(holdings.c.stale | _IS_WORN)
_COLUMNS = ("index_id", "partition", "doubted", "stale", "deleted_count")


def _change_one(connection: Connection, index: str, partition: int, **values: int) -> None:
    chosen = update(holdings).where(holdings.c.index_id == index, holdings.c.partition == partition)
    shared_rows.apply(connection, shared_rows.Change(holdings, partition, chosen.values(values)))


def enrolled(connection: Connection) -> dict[str, Enrolment]:
    return {row.id: Enrolment(row.model, row.refilling) for row in connection.execute(select(indexes))}


def enrol(connection: Connection, index: str, model: str, *, local: bool) -> None:
    """From now on, changes are queued for it. What came before, it has yet to be checked for."""
    connection.execute(insert(indexes).values(id=index, model=model, local=local, refilling=False))
    rows = select(literal(index), partitions.c.number, literal(True), literal(False), literal(0))
    connection.execute(insert(holdings).from_select(_COLUMNS, rows))


def keep_only(connection: Connection, chosen: Collection[str]) -> None:
    for gone in enrolled(connection).keys() - chosen:
        connection.execute(delete(outbox).where(outbox.c.index_id == gone))
        connection.execute(delete(indexes).where(indexes.c.id == gone))


def note_state(connection: Connection, index: str, state: Enrolment) -> None:
    connection.execute(update(indexes).where(indexes.c.id == index).values(vars(state)))


def term(connection: Connection, index: str) -> str | None:
    return connection.scalars(_TERM, {"index": index}).first()


def set_term(connection: Connection, index: str, token: str) -> None:
    connection.execute(update(indexes).where(indexes.c.id == index).values(term=token))


def open_partition(connection: Connection, partition: int) -> None:
    rows = select(indexes.c.id, literal(partition), literal(False), literal(False), literal(0))
    connection.execute(insert(holdings).from_select(_COLUMNS, rows))


def vouches(connection: Connection, index: str, partition: int, model: str) -> bool:
    """Whether it holds every row of the partition that the outbox calls done."""
    return connection.scalar(_VOUCHES, {"index": index, "partition": partition, "model": model}) is False


def doubt_all(connection: Connection, index: str) -> None:
    trusted = update(holdings).where(holdings.c.index_id == index, ~holdings.c.doubted)
    connection.execute(trusted.values(doubted=True))


def set_doubted(connection: Connection, index: str, partition: int, doubted: bool) -> None:
    _change_one(connection, index, partition, doubted=doubted)


def unverified(connection: Connection, index: str) -> int:
    return (
        connection.scalar(select(func.count()).where(holdings.c.index_id == index, holdings.c.doubted)) or 0
    )


def count_deleted(connection: Connection, partition: int, count: int) -> None:
    copies = update(holdings).where(holdings.c.partition == partition)
    counted = copies.values(deleted_count=holdings.c.deleted_count + count)
    shared_rows.apply(connection, shared_rows.Change(holdings, partition, counted))


def mark_stale(connection: Connection, *, only_with_deletions: bool, sparing: Collection[str] = ()) -> None:
    """Rebuilding erases deleted vectors only from files that Meno owns, so that is not asked of a server."""
    chosen = update(holdings).where(holdings.c.index_id.not_in(sparing))
    if only_with_deletions:
        local = select(indexes.c.id).where(indexes.c.local)
        chosen = chosen.where(holdings.c.deleted_count > 0, holdings.c.index_id.in_(local))
    connection.execute(chosen.values(stale=True))


def to_rebuild(connection: Connection, index: str, *, marks_deleted: bool) -> list[int]:
    """The next two at most."""
    return list(connection.scalars(_STALE_OR_WORN if marks_deleted else _STALE, {"index": index}))


def note_emptying(connection: Connection, index: str, partition: int) -> None:
    """It stays stale until it is whole again, so that a rebuild that is cut short is repeated."""
    _change_one(connection, index, partition, doubted=True, stale=True, deleted_count=0)


def note_rebuilt(connection: Connection, index: str, partition: int) -> None:
    _change_one(connection, index, partition, stale=False)


def work_left(connection: Connection) -> int:
    """In vectors, and one for each partition, that wait to be rebuilt or checked."""
    query = select(func.sum(partitions.c.vector_count + 1)).select_from(holdings.join(partitions))
    return int(connection.scalar(query.where(holdings.c.stale | holdings.c.doubted)) or 0)
