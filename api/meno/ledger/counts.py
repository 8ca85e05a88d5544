"""Counts over all learners."""

from sqlalchemy import Connection, func, select

from meno.ledger.tables import exchanges


def total_exchanges(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(exchanges)) or 0
