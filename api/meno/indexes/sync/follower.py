"""One index as it follows the ledger, and whether it may be relied on."""

import logging
import threading
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from meno.core.errors import StorageError
from meno.core.fields import now
from meno.indexes.protocol import Index, IndexBusyError
from meno.indexes.sync.breaker import Breaker
from meno.indexes.sync.feeder import Feeder
from meno.ledger.database import Ledger
from meno.ledger.queries import holdings, outbox, partitions
from meno.ledger.queries.holdings import Enrolment
from meno.ledger.records import opaque

log = logging.getLogger(__name__)

State = Literal["ready", "filling", "down"]


@dataclass(frozen=True)
class IndexStatus:
    name: str
    state: State
    # Changes that it has yet to confirm, and how long the oldest has waited.
    backlog: int
    lag_seconds: float
    unverified_partitions: int


def identity(index: Index) -> str:
    return opaque(index.name, index.place, index.namespace)


class Follower:
    """Every process searches the index. The one that leads also feeds it."""

    def __init__(self, ledger: Ledger, index: Index, model: str, chosen: Collection[str]) -> None:
        """`chosen` identifies all indexes in use. A leader stops the queues of any others."""
        self.index, self.id, self.breaker = index, identity(index), Breaker(index)
        self._ledger, self._model, self._chosen = ledger, model, chosen
        self._feeder: Feeder | None = None
        self._refilling = False
        self._work = threading.Lock()

    @property
    def state(self) -> State:
        if not self.breaker.usable:
            return "down"
        return "filling" if self._refilling else "ready"

    def vouches(self, connection: Connection, partition: int) -> bool:
        return self.breaker.usable and holdings.vouches(connection, self.id, partition, self._model)

    def status(self, connection: Connection) -> IndexStatus:
        waited = [(now() - job.queued_at).total_seconds() for job in outbox.oldest(connection, self.id, 1)]
        return IndexStatus(
            self.index.name,
            self.state,
            outbox.backlog(connection, self.id),
            round(max([0, *waited]), 1),
            holdings.unverified(connection, self.id),
        )

    def step(self, *, leading: bool) -> bool:
        """A bounded piece of work. True if there may be more."""
        with self._work:
            if not leading:
                self._feeder = None
            if self.breaker.resting:
                return False
            try:
                busy = self._lead() if leading else self._watch()
            except StorageError as error:
                log.warning("The index waits for the ledger: %s", error)
                return False
            except IndexBusyError:
                return False
            except BaseException as error:
                self.breaker.trip(error)
                return False
            if not busy:
                self.breaker.note_success()
            return busy

    def _watch(self) -> bool:
        with self._ledger.read() as connection:
            self._refilling = holdings.enrolled(connection).get(self.id) != Enrolment(self._model, False)
        if not self.breaker.usable:
            self.breaker.connect(emptied=False)
        self.breaker.check()
        return False

    def _lead(self) -> bool:
        if self._feeder is None or not self.breaker.usable:
            self._feeder = None
            self._feeder = self._take_charge()
        self.breaker.check()
        busy = self._feeder.step()
        refilling = busy and (self._refilling or self._feeder.found_gap)
        if refilling != self._refilling:
            self._note_refilling(refilling)
        self._feeder.found_gap = False
        return busy

    def _take_charge(self) -> Feeder:
        """Nothing is known of what befell the index meanwhile, so all of it is doubted until compared."""
        with self._ledger.write() as connection:
            holdings.keep_only(connection, self._chosen)
            if (known := holdings.enrolled(connection).get(self.id)) is None:
                holdings.enrol(connection, self.id, self._model, local=not self.index.place)
            holdings.doubt_all(connection, self.id)
            unfilled = known.refilling if known else bool(partitions.numbers(connection))
        emptied = self.breaker.spoilt or (known is not None and known.model != self._model)
        self._refilling = unfilled or emptied
        if emptied or not self.breaker.usable:
            self.breaker.connect(emptied=emptied)
        self._note_refilling(self._refilling)
        return Feeder(self._ledger, self.index, self.id, self._model)

    def _note_refilling(self, refilling: bool) -> None:
        with self._ledger.write() as connection:
            holdings.note_state(connection, self.id, Enrolment(self._model, refilling))
        self._refilling = refilling
