"""Whether this server can take a learner's turn."""

from meno.core.errors import StorageError
from meno.ledger.database import Ledger
from meno.ledger.queries import counts, database_state


def require_healthy(ledger: Ledger) -> None:
    """It only reads, so it waits for no writer. An index is not asked: recall needs only the ledger."""
    with ledger.read() as connection:
        counts.any_learner(connection)
        is_read_only = database_state.refuses_writes(connection)
    if is_read_only:
        raise StorageError(
            "The ledger's database is read-only: it is a standby, has default_transaction_read_only on, "
            "or does not let this user write."
        )
