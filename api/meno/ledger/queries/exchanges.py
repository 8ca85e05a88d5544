"""Exchanges: a question with its answer. Every query is confined to one learner."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Result, Row, bindparam, delete, insert, select, update

from meno.core.errors import NotFoundError
from meno.core.runs import Check, Run
from meno.ledger.database import batches
from meno.ledger.erasure_log import note_erasure
from meno.ledger.held_text import hold
from meno.ledger.queries import encodings, unfiled
from meno.ledger.records import Encoding, Exchange, Source
from meno.ledger.tables import exchanges

_FIELDS = tuple(field.name for field in fields(Exchange))
IS_LEARNERS = exchanges.c.learner_id == bindparam("learner")
WHOLE = select(*exchanges.c[_FIELDS], exchanges.c.key).where(IS_LEARNERS)
_HAS_KEY = exchanges.c.key.in_(bindparam("keys", expanding=True))
# Not ordered, since SQLite would copy every text to sort it.
_BY_KEYS = WHOLE.where(_HAS_KEY)
# Every turn runs these. Building a statement costs more than running one, so they are built once.
_HAS_ID = exchanges.c.id.in_(bindparam("ids", expanding=True))
_KEYS_OF = select(exchanges.c.key).where(IS_LEARNERS, _HAS_ID)
_BY_IDS = WHOLE.where(_HAS_ID)
_BY_REQUEST = WHOLE.where(exchanges.c.request_id == bindparam("request"))
_INSERT = insert(exchanges).returning(exchanges.c.key, sort_by_parameter_order=True)
_UPDATE = update(exchanges).where(exchanges.c.key == bindparam("chosen"))


def from_row(row: Row[*tuple[Any, ...]]) -> Exchange:
    values = dict(zip(_FIELDS, row, strict=False))
    hold(values["id"], values["question"], values["answer"])
    for name in ("tags", "topics", "notices"):
        values[name] = tuple(values[name])
    values["sources"] = tuple(Source(**s | {"reasons": tuple(s["reasons"])}) for s in values["sources"])
    values["run"] = values["run"] and Run(**values["run"])
    values["checks"] = tuple(Check(**check) for check in values["checks"] or ())
    return Exchange(**values)


def _in_order(rows: Result[*tuple[Any, ...]]) -> list[tuple[int, Exchange]]:
    """With their keys. A row at a time, since `from_row` may refuse to hold more."""
    with rows:
        return sorted((row.key, from_row(row)) for row in rows)


def _columns(exchange: Exchange) -> dict[str, Any]:
    return {
        **vars(exchange),
        "sources": [asdict(s) for s in exchange.sources],
        "run": exchange.run and exchange.run.model_dump(exclude_defaults=True),
        "checks": [check.model_dump(exclude_defaults=True) for check in exchange.checks] or None,
        "digest": exchange.digest,
    }


def add(
    connection: Connection,
    learner: str,
    new: Sequence[tuple[Exchange, Encoding | None]],
    *,
    grouped: bool = False,
) -> Sequence[int]:
    """Returns their keys. `grouped` says that one which names no problem is known to open its own."""
    if not new:
        return []
    keys = connection.scalars(_INSERT, [{**_columns(one), "learner_id": learner} for one, _ in new]).all()
    unfiled.add_new(connection, learner, keys, grouped=grouped)
    encodings.add(connection, learner, {key: e for key, (_, e) in zip(keys, new, strict=True) if e})
    return keys


def rewrite(connection: Connection, learner: str, key: int, exchange: Exchange) -> None:
    chosen = update(exchanges).where(exchanges.c.learner_id == learner, exchanges.c.key == key)
    connection.execute(chosen.values(_columns(exchange)))
    unfiled.add(connection, learner, exchanges.c.key == key)


def refile(connection: Connection, learner: str, exchange_id: str, **derived: str | None) -> None:
    """For what filing works out: its `problem_id` and `mistake`."""
    chosen = update(exchanges).where(exchanges.c.learner_id == learner, exchanges.c.id == exchange_id)
    connection.execute(chosen.values(derived))


def remove(connection: Connection, learner: str, keys: Sequence[int]) -> None:
    note_erasure(connection, "exchange", learner, keys)
    encodings.remove(connection, learner, keys)
    for batch in batches(keys):
        connection.execute(
            delete(exchanges).where(IS_LEARNERS, _HAS_KEY), {"learner": learner, "keys": batch}
        )


def has_id(*ids: str) -> ColumnElement[bool]:
    return exchanges.c.id.in_(ids)


def keys_where(connection: Connection, learner: str, *conditions: ColumnElement[bool]) -> Sequence[int]:
    query = select(exchanges.c.key).where(IS_LEARNERS, *conditions)
    return sorted(connection.scalars(query, {"learner": learner}))


def keys_of(connection: Connection, learner: str, ids: Sequence[str]) -> list[int]:
    return [
        key
        for batch in batches(ids)
        for key in sorted(connection.scalars(_KEYS_OF, {"learner": learner, "ids": batch}))
    ]


def by_keys(connection: Connection, learner: str, keys: Sequence[int]) -> Mapping[int, Exchange]:
    return {
        key: exchange
        for batch in batches(keys)
        for key, exchange in _in_order(connection.execute(_BY_KEYS, {"learner": learner, "keys": batch}))
    }


def with_keys(connection: Connection, learner: str, ids: Sequence[str]) -> list[tuple[int, Exchange]]:
    return [
        found
        for batch in batches(ids)
        for found in _in_order(connection.execute(_BY_IDS, {"learner": learner, "ids": batch}))
    ]


def by_ids(connection: Connection, learner: str, ids: Sequence[str]) -> dict[str, Exchange]:
    return {exchange.id: exchange for _, exchange in with_keys(connection, learner, ids)}


def require(connection: Connection, learner: str, exchange_id: str) -> tuple[int, Exchange]:
    row = connection.execute(WHOLE.where(exchanges.c.id == exchange_id), {"learner": learner}).first()
    if row is None:
        raise NotFoundError("There is no such memory.")
    return row.key, from_row(row)


def owner_of(connection: Connection, key: int) -> str | None:
    """For background work, during which a guest's exchange may have moved to an account."""
    return connection.scalars(select(exchanges.c.learner_id).where(exchanges.c.key == key)).first()


def by_request(connection: Connection, learner: str, request_id: str) -> tuple[int, Exchange] | None:
    row = connection.execute(_BY_REQUEST, {"learner": learner, "request": request_id}).first()
    return (row.key, from_row(row)) if row else None


def known(connection: Connection, learner: str, column: str, values: Sequence[str]) -> set[str]:
    """Those of `values` that the learner already has in a column, such as `id` or `digest`."""
    query = select(exchanges.c[column]).where(IS_LEARNERS, exchanges.c[column].in_(values))
    return set(connection.scalars(query, {"learner": learner}))


def record_uses(connection: Connection, used: Mapping[int, Exchange]) -> None:
    names = ("recall_count", "last_recalled_at", "long_term")
    rows = [{"chosen": key, **{name: getattr(one, name) for name in names}} for key, one in used.items()]
    if rows:
        connection.execute(_UPDATE, rows)


def record_use(connection: Connection, key: int, exchange: Exchange) -> None:
    record_uses(connection, {key: exchange})


def rename_problem(connection: Connection, learner: str, old: str, new: str) -> None:
    chosen = update(exchanges).where(exchanges.c.learner_id == learner, exchanges.c.problem_id == old)
    connection.execute(chosen.values(problem_id=new))


def with_ids_of(connection: Connection, learner: str, other: str) -> Sequence[tuple[int, str, bool]]:
    """The key and id of each whose id the other learner uses too, and whether for the same content."""
    theirs = exchanges.alias()
    query = select(exchanges.c.key, exchanges.c.id, exchanges.c.digest == theirs.c.digest).join(
        theirs, (theirs.c.learner_id == other) & (theirs.c.id == exchanges.c.id)
    )
    return connection.execute(query.where(exchanges.c.learner_id == learner)).all()


def hand_over(connection: Connection, learner: str, heir: str) -> int:
    """All of them, under the same keys. The heir must use none of their ids."""
    theirs, own = exchanges.alias(), update(exchanges).where(exchanges.c.learner_id == learner)
    used = select(theirs.c.request_id).where(theirs.c.learner_id == heir)
    connection.execute(own.where(exchanges.c.request_id.in_(used)).values(request_id=None))
    encodings.hand_over(connection, learner, heir)
    return connection.execute(own.values(learner_id=heir)).rowcount
