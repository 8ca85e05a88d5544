"""Turns taken today, by each learner and by all."""

from sqlalchemy import Connection, delete, insert, select, update

from meno.ledger.tables import usage

EVERYONE = ""


def turns(connection: Connection, day: str, learner: str) -> int:
    query = select(usage.c.turns).where(usage.c.day == day, usage.c.learner_id == learner)
    return connection.scalars(query).first() or 0


def count(connection: Connection, day: str, learner: str, change: int) -> None:
    for who in (learner, EVERYONE):
        counted = update(usage).where(usage.c.day == day, usage.c.learner_id == who)
        if not connection.execute(counted.values(turns=usage.c.turns + change)).rowcount and change > 0:
            connection.execute(delete(usage).where(usage.c.day < day))
            connection.execute(insert(usage).values(day=day, learner_id=who, turns=change))


def forget(connection: Connection, learner: str) -> None:
    connection.execute(delete(usage).where(usage.c.learner_id == learner))
