"""One index as it follows the ledger, and whether it may be relied on."""

import logging
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from meno.core.errors import StorageError
from meno.core.fields import now
from meno.indexes.protocol import Index, IndexBusyError
from meno.indexes.sync.breaker import Breaker
from meno.indexes.sync.feeder import Feeder
from meno.indexes.sync.ownership import Ownership
from meno.indexes.sync.term import Term, TermOverError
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

    def __init__(
        self, ledger: Ledger, index: Index, model: str, chosen: Collection[str], leads: Callable[[], bool]
    ) -> None:
        """`chosen` identifies all indexes in use. A leader stops the queues of any others."""
        self.index, self.id, self.breaker = index, identity(index), Breaker(index)
        self._ledger, self._model, self._chosen, self._leads = ledger, model, chosen, leads
        self._term: Term | None = None
        self._feeder: Feeder | None = None
        self._refilling = False
        # From a failure until it is known whether the index lost anything by it.
        self._suspected = False
        self._work = threading.Lock()

    @property
    def state(self) -> State:
        if not self.breaker.usable:
            return "down"
        return "filling" if self._refilling or self._suspected else "ready"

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
            try:
                if not leading:
                    self._resign()
                if self.breaker.resting:
                    return False
                busy = self._lead() if leading else self._watch()
            except TermOverError:
                log.warning("Another process feeds the index %s now", self.index.name)
                self._feeder = None
                return False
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

    def _resign(self) -> None:
        self._feeder, self._suspected = None, False
        if self._term:
            self._term.end()
            self._term = None

    def _lead(self) -> bool:
        if self._feeder and self.breaker.may_pass:
            self._suspected = True
            self._feeder.suspect(self.breaker.failed_partition)
            self.breaker.connect(emptied=False)
        if self._feeder is None or not self.breaker.usable or self._feeder.finds_loss():
            self._feeder = None
            self._feeder = self._take_charge()
        self._suspected = False
        self.breaker.check()
        busy = self._feeder.step()
        refilling = busy and (self._refilling or self._feeder.found_gap)
        if refilling != self._refilling:
            self._note_refilling(self._feeder.term, refilling)
        self._feeder.found_gap = False
        return busy

    def _take_charge(self) -> Feeder:
        """Nothing is known of what befell the index meanwhile, so all of it is doubted until compared."""
        term = Term(self._ledger, self.id)
        with self._ledger.write() as connection:
            # Asked again under the lock, since this process may have been frozen since it last asked.
            if not self._leads():
                raise TermOverError
            holdings.keep_only(connection, self._chosen)
            if (known := holdings.enrolled(connection).get(self.id)) is None:
                holdings.enrol(connection, self.id, self._model, local=not self.index.place)
                holdings.note_state(connection, self.id, Enrolment(self._model, refilling=True))
            term.begin(connection)
            holdings.doubt_all(connection, self.id)
            unfilled = (known is None or known.refilling) and bool(partitions.numbers(connection))
        self._term = term
        emptied = self.breaker.spoilt or (known is not None and known.model != self._model)
        self._refilling = unfilled or emptied
        filled_before = known is not None and not known.refilling
        ownership = Ownership(self.index, term, self._model, filled_before=filled_before)
        self._connect(term, ownership, emptied=emptied)
        self._note_refilling(term, self._refilling)
        return Feeder(term, self.index, self._model, ownership)

    def _connect(self, term: Term, ownership: Ownership, *, emptied: bool) -> None:
        if emptied:
            if self.index.place:
                self.index.open()
                ownership.require()
            term.before_changing(outbox.EVERY_PARTITION)
            self.breaker.connect(emptied=True)
            ownership.unmark()
        else:
            if not self.breaker.usable:
                self.breaker.connect(emptied=False)
            ownership.require()

    def _note_refilling(self, term: Term, refilling: bool) -> None:
        with term.write() as connection:
            holdings.note_state(connection, self.id, Enrolment(self._model, refilling))
        self._refilling = refilling
