"""Peers through PostgreSQL's advisory locks and notifications, on one connection for each process."""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from meno.core.errors import StorageError
from meno.ledger.postgres.connection import PatientConnection, configure, connect

_PATIENCE_SECONDS = 10
# After a failure, callers are refused at once for this long, instead of each waiting in turn.
_PAUSE_SECONDS = 0.5
_BEAT_SECONDS = 2
# PostgreSQL ends a connection that is silent for this long, and so frees all that a frozen process holds.
# By then it has ended that process's writes too, so a new leader does not have to wait for them.
_SILENCE_SECONDS = 17
_ATTENDING = "attending"
_HELD_ELSEWHERE = """
    SELECT 1 FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND pid <> pg_backend_pid() AND objsubid = 1
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND (classid::bigint << 32 | objid::bigint) = %s
"""


def lock_number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) >> 1


def _try_lock(connection: PatientConnection, name: str, *, shared: bool = False) -> bool:
    query = "SELECT pg_try_advisory_lock_shared(%s)" if shared else "SELECT pg_try_advisory_lock(%s)"
    return connection.execute(query, [lock_number(name)]).fetchone() == (True,)


def keep_servers_out(connection: PatientConnection) -> bool:
    """Until the transaction ends. False if a process attends already."""
    query = "SELECT pg_try_advisory_xact_lock(%s)"
    return connection.execute(query, [lock_number(_ATTENDING)]).fetchone() == (True,)


class PostgresPeers:
    def __init__(self, url: str) -> None:
        self._url = url
        self._lock = threading.Lock()
        self._connection: PatientConnection | None = None
        self._held: set[str] = set()
        self._alone: bool | None = None
        self._paused_until = 0.0
        self._disconnected = threading.Event()

    def _connect(self) -> PatientConnection:
        self._connection = connection = connect(self._url, patience=_PATIENCE_SECONDS, autocommit=True)
        configure(connection, {"idle_session_timeout": str(round(1000 * _SILENCE_SECONDS))})
        self._disconnected = ended = threading.Event()
        threading.Thread(target=self._beat, args=(connection, ended), name="heartbeat", daemon=True).start()
        if self._alone is not None and not self._attend(connection, self._alone):
            raise psycopg.OperationalError("another process has to be alone with it")
        return connection

    def _beat(self, connection: PatientConnection, ended: threading.Event) -> None:
        # The next caller meets a failure too, and connects again.
        with suppress(psycopg.Error):
            while not ended.wait(_BEAT_SECONDS):
                with self._lock:
                    connection.execute("SELECT 1")

    def _attend(self, connection: PatientConnection, alone: bool) -> bool:
        connection.execute("LISTEN meno")
        return _try_lock(connection, _ATTENDING, shared=not alone)

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        self._held.clear()
        self._disconnected.set()
        if connection is not None:
            connection.close()

    @contextmanager
    def _connected(self) -> Iterator[PatientConnection]:
        with self._lock:
            if time.monotonic() < self._paused_until:
                raise StorageError("The ledger cannot be reached.")
            try:
                yield self._connection or self._connect()
            except psycopg.Error as error:
                self._disconnect()
                self._paused_until = time.monotonic() + _PAUSE_SECONDS
                raise StorageError("The ledger cannot be reached.") from error

    def attend(self, *, alone: bool) -> bool:
        with self._connected() as connection:
            if attending := self._attend(connection, alone):
                self._alone = alone
            return attending

    def others_attend(self) -> bool:
        return self.held_elsewhere(_ATTENDING)

    def take(self, name: str) -> bool:
        with self._connected() as connection:
            if name in self._held:
                # A lock lasts exactly as long as its connection.
                connection.execute("SELECT 1")
            elif _try_lock(connection, name):
                self._held.add(name)
            return name in self._held

    def release(self, name: str) -> None:
        if name in self._held:
            with self._connected() as connection:
                self._held.discard(name)
                connection.execute("SELECT pg_advisory_unlock(%s)", [lock_number(name)])

    def held_elsewhere(self, name: str) -> bool:
        with self._connected() as connection:
            return connection.execute(_HELD_ELSEWHERE, [lock_number(name)]).fetchone() is not None

    def tell(self, message: str) -> None:
        with self._connected() as connection:
            connection.execute("SELECT pg_notify('meno', %s)", [message])

    def heard(self) -> list[str]:
        with self._connected() as connection:
            return [told.payload for told in connection.notifies(timeout=0)]

    def close(self) -> None:
        with self._lock:
            self._alone = None
            self._disconnect()
