"""Keeps in the ledger what is believed of the clock, so that a jump between two starts shows."""

import logging
from datetime import datetime

from sqlalchemy import Connection

from meno.ledger.queries import counts, facts
from meno.runtime.clock import PROBATION, Belief, Time

log = logging.getLogger(__name__)


def last_belief(connection: Connection, reading: datetime) -> Belief:
    """A ledger that has none recorded is judged by its latest signs of life."""
    if believed := facts.get_time(connection, facts.CLOCK_BELIEVED):
        return Belief(believed, facts.get_time(connection, facts.CLOCK_JUMPED_TO))
    backups = (facts.get_time(connection, name) for name in (facts.BACKED_UP, facts.BACKUP_SCHEDULED))
    signs = list(filter(None, (*backups, *counts.latest_additions(connection))))
    past = [sign for sign in signs if sign <= reading]
    return Belief(max(past) if past else min(signs, default=reading))


def warning_about(belief: Belief) -> str | None:
    if belief.jumped_to is None:
        return None
    return (
        f"The clock jumped from {belief.believed:%Y-%m-%d} to {belief.jumped_to:%Y-%m-%d}. Correct it if it is "
        f"wrong. Retention and expiry leave the jump out until {belief.jumped_to + PROBATION:%Y-%m-%d %H:%M} UTC."
    )


def record(connection: Connection, reading: datetime, at_start: Belief | None) -> Time:
    """`at_start` stands in for a record: by now, the signs of life may bear the wrong clock's stamps."""
    recorded = facts.get(connection, facts.CLOCK_BELIEVED)
    before = at_start if at_start and not recorded else last_belief(connection, reading)
    belief = before.after(reading)
    facts.put_time(connection, facts.CLOCK_BELIEVED, belief.believed)
    facts.put(connection, facts.CLOCK_JUMPED_TO, belief.jumped_to.isoformat() if belief.jumped_to else "")
    if warning := warning_about(belief):
        log.warning("%s", warning)
    return belief.at(reading)
