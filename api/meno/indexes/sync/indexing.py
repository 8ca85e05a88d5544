"""The primary index and its mirror, each on a thread of its own so that neither holds up the other."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection

from meno.core.errors import SetupError, StorageError
from meno.indexes.protocol import Index
from meno.indexes.sync.follower import Follower, identity
from meno.ledger.database import Ledger
from meno.ledger.peers import Peers
from meno.ledger.queries import encodings, learners, outbox, partitions
from meno.runtime.background import Background

log = logging.getLogger(__name__)

# Whichever process holds this name writes to the indexes.
DUTY = "indexing"
_ROLES = (("primary", "MENO_INDEX"), ("mirror", "MENO_MIRROR"))
# A write that is cut short is sent again, and a server that hangs must not use up the time for a clean stop.
_REMOTE_STOP_SECONDS = 3


class Indexing:
    def __init__(self, ledger: Ledger, indexes: Sequence[Index], model: str, peers: Peers) -> None:
        """`indexes` are the primary, then any mirror."""
        self._ledger, self._peers = ledger, peers
        chosen = [identity(index) for index in indexes]
        self.followers = [Follower(ledger, index, model, chosen, self.leads) for index in indexes]
        self._threads = [
            Background(f"{role}-index", partial(self._step, follower), rest_seconds=1)
            for (role, _), follower in zip(_ROLES, self.followers, strict=False)
        ]

    def leads(self) -> bool:
        try:
            return self._peers.take(DUTY)
        except StorageError:
            return False

    def _step(self, follower: Follower) -> bool:
        leading = self.leads()
        if follower.step(leading=leading):
            return True
        try:
            return leading and follower is self.followers[0] and self._split(follower)
        except StorageError:
            return False

    def step(self) -> bool:
        """A piece of work for each index. True if there may be more."""
        return sum(self._step(follower) for follower in self.followers) > 0

    def _split(self, primary: Follower) -> bool:
        """Move about half of an overgrown partition to a new one. Its largest learner stays."""
        with self._ledger.read() as connection:
            number = None if outbox.oldest(connection, primary.id, 1) else partitions.overgrown(connection)
        if number is None:
            return False
        with self._ledger.write(primary.id) as connection:
            room, residents = (
                partitions.size(connection, number) // 2,
                partitions.residents(connection, number),
            )
            target = partitions.open_new(connection)
        # A write for each learner, so that the others go on. Each may have left or been erased meanwhile.
        for learner, vector_count in residents[:-1]:
            with self._ledger.write(learner) as connection:
                if (
                    learners.exists(connection, learner)
                    and learners.state(connection, learner).partition == number
                ):
                    encodings.move(connection, learner, target)
            if (room := room - vector_count) <= 0:
                break
        return True

    def report(self, connection: Connection) -> dict[str, Any]:
        """The primary's status, with the mirror's inside it."""
        primary, *mirror = (vars(follower.status(connection)) for follower in self.followers)
        ready = (role for (role, _), one in zip(_ROLES, self.followers, strict=False) if one.state == "ready")
        return primary | {"serving": next(ready, "ledger"), "mirror": mirror[0] if mirror else None}

    def open(self) -> None:
        """Refuses what only the operator can fix. An outage is not such a thing: recall does without."""
        self.step()
        for (_, setting), follower in zip(_ROLES, self.followers, strict=False):
            if isinstance(failure := follower.breaker.failure, SetupError):
                raise failure
            if failure is not None and follower.index.place:
                log.error(
                    "%s_URL: nothing usable answers at %s. Start that server, or correct the setting. "
                    "Meno does without it meanwhile, and keeps trying.",
                    setting,
                    follower.index.place,
                )

    def start(self) -> None:
        self.open()
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        for thread in self._threads:
            thread.wake()

    def close(self) -> None:
        for thread, follower in zip(self._threads, self.followers, strict=True):
            if follower.index.place:
                thread.stop(_REMOTE_STOP_SECONDS)
            else:
                thread.stop()
            follower.index.close()
