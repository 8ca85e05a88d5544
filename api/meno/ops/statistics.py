"""What `/stats` reports. None of it is a learner's text or name."""

from typing import Any

from meno.ledger import counts, outbox
from meno.memory.system import Memory


class Statistics:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def summary(self) -> dict[str, Any]:
        with self._memory.ledger.read() as connection:
            total = counts.total_exchanges(connection)
        status = "operational" if self._memory.healthy else "degraded"
        return {"memory_store": {"total_memories": total, "status": status}}

    def full(self) -> dict[str, Any]:
        with self._memory.ledger.read() as connection:
            backlog = outbox.backlog(connection)
        return self.summary() | {"index": {"name": self._memory.follower.index.name, "backlog": backlog}}
