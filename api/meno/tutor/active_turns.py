"""The turns in progress, so that one can be stopped and none is run twice at once, on any replica."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from meno.core.errors import NotFoundError, StorageError
from meno.ledger.peers import Peers
from meno.ledger.records import opaque
from meno.llm.protocol import ModelError

# A stopped turn ends at its next tick, then stores what it has.
_STOP_WAIT_SECONDS = 10
LISTEN_SECONDS = 0.05


@dataclass(frozen=True)
class RunningTurn:
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class RunningTurns:
    def __init__(self, capacity: int, peers: Peers) -> None:
        self._capacity, self._peers = capacity, peers
        self._lock = threading.Lock()
        self._turns: dict[str, RunningTurn] = {}
        self.count = 0

    @contextmanager
    def seat(self) -> Iterator[None]:
        """Each turn holds a server thread. Refusing early keeps some free for every other route."""
        with self._lock:
            if self.count >= self._capacity:
                raise ModelError("busy", "The tutor is answering too many learners. Try again shortly.", 5)
            self.count += 1
        try:
            yield
        finally:
            with self._lock:
                self.count -= 1

    def claim(self, learner: str, request_id: str) -> RunningTurn | None:
        """None while an earlier attempt at the same request is still running."""
        name, turn = opaque(learner, request_id), RunningTurn()
        with self._lock:
            if self._turns.setdefault(name, turn) is not turn:
                return None
        taken = False
        try:
            taken = self._peers.take(name)
        finally:
            if not taken:
                self._forget(name)
        return turn if taken else None

    def _forget(self, name: str) -> None:
        with self._lock:
            self._turns.pop(name).ended.set()

    def release(self, learner: str, request_id: str) -> None:
        name = opaque(learner, request_id)
        # A lost connection has released it already.
        with suppress(StorageError):
            self._peers.release(name)
        self._forget(name)

    def stop(self, learner: str, request_id: str) -> None:
        """Returns once the partial reply is stored, so that the next message has it as context."""
        name = opaque(learner, request_id)
        if self._peers.held_elsewhere(name):
            self._peers.tell(name)
            deadline = time.monotonic() + _STOP_WAIT_SECONDS
            while self._peers.held_elsewhere(name) and time.monotonic() < deadline:
                time.sleep(LISTEN_SECONDS)
        elif turn := self._turns.get(name):
            turn.stop.set()
            turn.ended.wait(_STOP_WAIT_SECONDS)
        else:
            raise NotFoundError("No reply to that request is being written.")

    def listen(self) -> bool:
        """Stop the turns that other processes were asked to stop."""
        with suppress(StorageError):
            for name in self._peers.heard():
                if turn := self._turns.get(name):
                    turn.stop.set()
        return False

    def stop_all(self) -> None:
        with self._lock:
            for turn in self._turns.values():
                turn.stop.set()
