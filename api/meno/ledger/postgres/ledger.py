"""The ledger in PostgreSQL, which any number of processes on any machines may share."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from psycopg.errors import NotNullViolation, ReadOnlySqlTransaction
from psycopg.pq import TransactionStatus
from sqlalchemy import (
    Connection,
    Engine,
    MetaData,
    NullPool,
    QueuePool,
    create_engine,
    event,
    exc,
    inspect,
    text,
)
from sqlalchemy.engine import ExceptionContext

from meno.core.errors import StorageError
from meno.ledger import erasure_log, shared_rows
from meno.ledger.copying import copy_ledger
from meno.ledger.postgres.connection import PatientConnection, configure, connect, driver_of
from meno.ledger.postgres.failures import as_storage_errors
from meno.ledger.postgres.peers import lock_number
from meno.ledger.postgres.rows import EVERY_TABLE, PostgresRows
from meno.ledger.queries import facts
from meno.ledger.schema import VERSIONS_TABLE, known_formats, stored_format
from meno.ledger.sqlite.rows import new_ledger_file
from meno.ledger.tables import metadata
from meno.runtime.reporting import Progress

_READERS = 8
# With 2 ms to the database, this many keep one Python process busy, so more would only use up connections.
_WRITERS = 8
_WAIT_SECONDS = 30
# A live server answers a bare BEGIN at once, so a hung one need not cost a whole statement's time.
_BEGIN_SECONDS = 5
_WRITERS_LOCK = int.from_bytes(b"meno.wri")
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Not REPEATABLE READ: its view would date from before the wait for the locks.
_BEGIN_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"
_SIZE = text("SELECT sum(pg_total_relation_size(to_regclass(name))) FROM unnest(CAST(:names AS text[])) name")


class Timeouts(NamedTuple):
    """In seconds, under PostgreSQL's own names."""

    statement_timeout: float
    lock_timeout: float
    idle_in_transaction_session_timeout: float
    # From PostgreSQL 17. It also ends a process that froze halfway through sending a statement.
    transaction_timeout: float


READING = Timeouts(30, 25, 60, 600)
# A frozen process loses its locks before those who wait for them give up.
WRITING = Timeouts(30, 25, 15, 120)
LONG_WORK = Timeouts(6 * 3600, 600, 600, 24 * 3600)


def _connect(url: str, timeouts: Timeouts) -> PatientConnection:
    # Autocommit, so that a transaction's kind and its lock are asked for in one round trip.
    connection = connect(url, patience=_BEGIN_SECONDS, autocommit=True)
    wanted = {name: str(round(1000 * seconds)) for name, seconds in timeouts._asdict().items()}
    try:
        configure(connection, wanted | {"synchronous_commit": "on", "jit": "off", "extra_float_digits": "3"})
    except BaseException:
        connection.close()
        raise
    connection.patience = timeouts.statement_timeout + _BEGIN_SECONDS
    return connection


def _engine(url: str, timeouts: Timeouts, kept: int = 0) -> Engine:
    pooling = {"pool_size": kept, "max_overflow": 0, "pool_timeout": _WAIT_SECONDS, "pool_use_lifo": True}
    return create_engine(
        "postgresql+psycopg://",
        creator=partial(_connect, url, timeouts),
        poolclass=QueuePool if kept else NullPool,
        use_native_hstore=False,
        hide_parameters=True,
        **(pooling if kept else {}),
    )


def _begin(connection: Connection, statement: str) -> None:
    driver = driver_of(connection)
    usual = driver.patience
    if statement == _BEGIN_READING:
        driver.patience = _BEGIN_SECONDS
    try:
        connection.exec_driver_sql(statement)
    finally:
        driver.patience = usual


def _begin_writing(owners: Sequence[str]) -> str:
    # The owners' locks first, so that a write which waits for one holds nothing that others need.
    locks = [f"pg_advisory_xact_lock({lock_number(f'writing {owner}')})" for owner in owners]
    locks.append(f"pg_advisory_xact_lock{'_shared' if owners else ''}({_WRITERS_LOCK})")
    return "; SELECT ".join([_BEGIN_WRITING, *locks])


def _commit_with(connection: Connection, changes: Sequence[shared_rows.Change]) -> None:
    """In one message, which can have no parameters."""
    statements = (
        str(change.statement.compile(connection, compile_kwargs={"literal_binds": True}))
        for change in sorted(changes, key=lambda change: change.rank)
    )
    try:
        connection.exec_driver_sql("; ".join([*statements, "COMMIT"]))
    except exc.IntegrityError as error:
        refusals = [change.refusal for change in changes if change.refusal]
        if refusals and isinstance(error.orig, NotNullViolation):
            raise refusals[0] from None
        raise


@contextmanager
def _transaction(engine: Engine, begin: str, *, beside_others: bool = False) -> Iterator[Connection]:
    with as_storage_errors(), engine.connect() as connection:
        try:
            _begin(connection, begin)
        except exc.DBAPIError as error:
            # After a restart of the database, every pooled connection is dead, and has now been dropped.
            if not error.connection_invalidated:
                raise
            connection.rollback()
            _begin(connection, begin)
        noted = connection.info
        if beside_others:
            noted[shared_rows.WAITING] = []
        try:
            yield connection
        finally:
            changes = noted.pop(shared_rows.WAITING, None)
            # Only SQLite's recovery needs them, and they would pile up on a pooled connection.
            erasure_log.discard_noted(noted)
        # PostgreSQL would answer the COMMIT by rolling back, without an error.
        if (
            connection.invalidated
            or driver_of(connection).pgconn.transaction_status != TransactionStatus.INTRANS
        ):
            raise StorageError("The ledger failed: a statement of the transaction had failed.")
        if changes:
            _commit_with(connection, changes)
        # Readers too: a rollback makes psycopg drop its prepared statements.
        connection.commit()


def _reconnect_if_read_only(context: ExceptionContext) -> None:
    """A connection stays read-only for life, but a new one may reach a primary, or get other settings."""
    if isinstance(context.original_exception, ReadOnlySqlTransaction):
        context.is_disconnect = True


def copy_to_file(connection: Connection, target: Path, progress: Progress) -> dict[str, int]:
    """As a SQLite ledger of the same format, which may be older than the tables that this release defines."""
    # Before the view is taken: to an older one, tables that a restore has refilled look empty. A restore
    # locks them all, so one that every format has is enough to wait for it.
    connection.exec_driver_sql("LOCK facts IN ACCESS SHARE MODE")
    found = stored_format(connection)
    with new_ledger_file(target, found or "head") as copy:
        layout = metadata
        if found != known_formats()[0]:
            layout = MetaData()
            layout.reflect(
                connection, only=[*{*inspect(copy.connection).get_table_names()} - {VERSIONS_TABLE}]
            )
        return copy_ledger(PostgresRows(connection), copy, progress, layout)


class PostgresLedger:
    """Each owner's writes take turns across all processes, beside other owners'. It connects when first used."""

    def __init__(self, url: str, writing: Timeouts = WRITING) -> None:
        self._readers, self._writers = _engine(url, READING, _READERS), _engine(url, writing, _WRITERS)
        event.listen(self._writers, "handle_error", _reconnect_if_read_only)
        self._long_work = _engine(url, LONG_WORK)
        self._queues: WeakValueDictionary[str | None, threading.Lock] = WeakValueDictionary()
        self._finding_queue = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _transaction(self._readers, _BEGIN_READING) as connection:
            yield connection

    @contextmanager
    def _turn_of(self, owner: str | None) -> Iterator[None]:
        """One owner's threads queue here, so that they take up one connection between them."""
        with self._finding_queue:
            queue = self._queues.setdefault(owner, threading.Lock())
        if not queue.acquire(timeout=_WAIT_SECONDS):
            raise StorageError("The ledger is overloaded.")
        try:
            yield
        finally:
            queue.release()

    @contextmanager
    def write(self, *owners: str, long: bool = False) -> Iterator[Connection]:
        """With `long`, it may take hours, on a connection of its own."""
        # Every write takes its locks in this order, so that none deadlock.
        in_order, engine = sorted(set(owners)), self._long_work if long else self._writers
        with ExitStack() as turns:
            for owner in in_order or (None,):
                turns.enter_context(self._turn_of(owner))
            with _transaction(engine, _begin_writing(in_order), beside_others=bool(owners)) as connection:
                yield connection

    def size(self) -> int:
        with self.read() as connection:
            return int(connection.scalar(_SIZE, {"names": list(metadata.tables)}) or 0)

    def scrub(self, *, always: bool = False) -> None:
        """Frees deleted rows for reuse. `always` rewrites the tables, each locked while its turn lasts."""
        with self.read() as connection:
            mark = facts.get(connection, facts.UNSCRUBBED)
        if not (mark or always):
            return
        with as_storage_errors(), self._long_work.connect() as connection:
            # ANALYZE, because the planner's statistics hold samples of the rows.
            connection.exec_driver_sql(f"VACUUM (FULL {always}, ANALYZE) {EVERY_TABLE}")
        with self.write() as connection:
            erasure_log.note_scrubbed(connection, mark)

    def copy_to(self, target: Path, progress: Progress) -> None:
        self.copy_counting(target, progress)

    def copy_counting(self, target: Path, progress: Progress) -> dict[str, int]:
        """In the format that it has. Returns each table's count."""
        with _transaction(self._long_work, _BEGIN_READING) as connection:
            return copy_to_file(connection, target, progress)

    def close(self) -> None:
        self._readers.dispose()
        self._writers.dispose()
