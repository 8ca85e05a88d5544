"""Changes to the few rows that different learners' writes share, such as a partition's count.

Where writes run in parallel, these wait for the commit and travel with it in one message. So no such row stays
locked while a process thinks, freezes or waits for the network. All writes change them in one order, so none
deadlock. Until its commit, a write does not see its own changes to them.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, Table, TextClause, Update

from meno.ledger import tables

# In the `info` of a connection whose write runs beside others: the list of its changes.
WAITING = "shared_rows"
# A partition comes before its holdings, because one statement changes several of those, in no fixed order.
_LOCK_ORDER = (tables.partitions, tables.holdings, tables.facts, tables.usage)


@dataclass(frozen=True)
class Change:
    table: Table
    # Tells the row from the others of its table.
    row: int | str
    statement: TextClause | Update
    # Raised by the commit if the statement sets a column to NULL, which is how it can undo the whole write.
    refusal: Exception | None = None

    @property
    def rank(self) -> tuple[int, int | str]:
        return _LOCK_ORDER.index(self.table), self.row


def apply(connection: Connection, change: Change) -> None:
    if (waiting := connection.info.get(WAITING)) is None:
        connection.execute(change.statement)
    else:
        waiting.append(change)
