"""A few connections to PostgreSQL, shared by threads."""

import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pgvector.psycopg import register_vector

from meno.indexes.protocol import IndexBusyError
from meno.ledger.postgres.connection import PatientConnection, connect

# Each worker of each replica has a pool, and PostgreSQL allows 100 connections by default.
_MOST_CONNECTIONS = 4


def _hung_up(connection: PatientConnection) -> bool:
    """An idle connection has something to read only if the server has ended it."""
    waiting = select.poll()
    waiting.register(connection.fileno(), select.POLLIN)
    return bool(waiting.poll(0))


class Pool:
    def __init__(self, url: str, longest_statement: float) -> None:
        self._url = url
        # The server would otherwise go on with a statement that nobody waits for.
        self._settings = f"SET statement_timeout = {round(1000 * longest_statement)}; SET jit = off"
        self._turns = threading.Semaphore(_MOST_CONNECTIONS)
        self._lock = threading.Lock()
        self._idle: list[PatientConnection] = []
        self._keeping = False

    def _take(self, patience: float) -> PatientConnection:
        with self._lock:
            while self._idle:
                if not _hung_up(connection := self._idle.pop()):
                    return connection
                connection.close()
        connection = connect(self._url, patience=patience, autocommit=True)
        try:
            connection.execute(self._settings)
            register_vector(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def connection(self, patience: float) -> Iterator[PatientConnection]:
        if not self._turns.acquire(timeout=patience):
            raise IndexBusyError("every connection to PostgreSQL is in use")
        try:
            connection = self._take(patience)
            connection.patience = patience
            try:
                yield connection
            finally:
                with self._lock:
                    if self._keeping and not connection.closed:
                        self._idle.append(connection)
                    else:
                        connection.close()
        finally:
            self._turns.release()

    def open(self) -> None:
        self.close()
        self._keeping = True

    def close(self) -> None:
        with self._lock:
            self._keeping = False
            while self._idle:
                self._idle.pop().close()
