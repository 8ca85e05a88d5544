"""Moves a guest's history into an account."""

from meno.core.fields import now
from meno.ledger.learner_data.declaration import Arrival
from meno.ledger.merging import merge_into
from meno.ledger.queries import notes
from meno.memory.notes.notebook import outdated_by_meeting
from meno.memory.store import Store


def merge(store: Store, guest: str, account: str) -> int:
    """All or nothing. A reply that the guest is still waiting for is stored in the account when it ends."""
    with store.ledger.read() as connection:
        own, theirs = notes.every(connection, account), notes.every(connection, guest)
    outdated = outdated_by_meeting(own, theirs)
    with store.ledger.write(guest, account) as connection:
        moved = merge_into(Arrival(connection, account, now(), outdated), guest)
    store.changed()
    return moved
