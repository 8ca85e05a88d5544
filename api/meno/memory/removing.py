"""Removes many exchanges in short transactions, so that nobody else's write waits for all of them."""

import time
from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from meno.ledger.database import Ledger
from meno.ledger.erasure import remove_exchanges

# Even the longest exchanges go in a fraction of a second, so many at a time.
_AT_ONCE = 25
# While a transaction has time left, its batches double up to this, since short ones cost mostly statements.
_MOST_AT_ONCE = 100
# A transaction ends after the first batch that takes it past this.
_TRANSACTION_SECONDS = 0.1
# Locks are not fair: without a pause, the same thread would take the ledger again ahead of those that wait.
_PAUSE_SECONDS = 0.01


def in_short_writes(
    ledger: Ledger, learner: str, keys: Sequence[int], work: Callable[[Connection, str, Sequence[int]], None]
) -> None:
    done = 0
    while done < len(keys):
        with ledger.write(learner) as connection:
            deadline, size = time.monotonic() + _TRANSACTION_SECONDS, _AT_ONCE
            while done < len(keys):
                work(connection, learner, keys[done : done + size])
                done, size = done + size, min(2 * size, _MOST_AT_ONCE)
                if time.monotonic() >= deadline:
                    break
        if done < len(keys):
            time.sleep(_PAUSE_SECONDS)


def thin_out(ledger: Ledger, learner: str, keys_of: Callable[[Connection], Sequence[int]]) -> None:
    """Before a learner, conversation or problem is deleted: removes all but the first few of its exchanges.

    The newest go first, so that an interruption leaves a shorter history with no gap.
    """
    with ledger.read() as connection:
        keys = sorted(keys_of(connection))[_AT_ONCE:]
    in_short_writes(ledger, learner, keys[::-1], remove_exchanges)


def remove_all(ledger: Ledger, learner: str, keys_of: Callable[[Connection], Sequence[int]]) -> None:
    """The last transaction asks for the keys again, and so takes any exchange that was added meanwhile."""
    thin_out(ledger, learner, keys_of)
    with ledger.write(learner) as connection:
        remove_exchanges(connection, learner, keys_of(connection))
