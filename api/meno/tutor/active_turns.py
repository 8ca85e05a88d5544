"""The turns in progress, so that one can be stopped or cancelled and none is run twice at once, on any replica."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from meno.core.errors import NotFoundError, StorageError
from meno.ledger.peers import Peers
from meno.ledger.records import opaque
from meno.llm.protocol import ModelError

# A stopped turn ends at its next tick, then stores what it has.
_STOP_WAIT_SECONDS = 10
LISTEN_SECONDS = 0.05
# Hundreds of replies may end together. Let loose, they would queue for the ledger ahead of every other route.
_STORING_AT_ONCE = 8


# What a turn's exchange depends on. Deleting any of them cancels the turn.
Subject = Literal["learner", "conversation", "exchange"]


@dataclass
class RunningTurn:
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    # The names of its subjects.
    subjects: frozenset[str] = frozenset()
    # The name of the conversation that it starts, which the ledger does not know yet.
    starts: str | None = None
    _cancelled: bool = False
    _storing: threading.Lock = field(default_factory=threading.Lock)
    # Shared by all turns. One waits for it in its own seat, which no other request needs.
    _stores: threading.Semaphore = field(default_factory=threading.Semaphore)

    def cancel(self) -> None:
        """Once this returns, the exchange is stored already or never will be."""
        with self._storing:
            self._cancelled = True
        self.stop.set()

    @contextmanager
    def storing(self) -> Iterator[None]:
        with self._stores, self._storing:
            if self._cancelled:
                raise NotFoundError("What this reply belonged to has been deleted, so it was not kept.")
            yield


def no_seat() -> ModelError:
    return ModelError("busy", "The tutor is answering too many learners. Try again shortly.", 5)


def _name(learner: str, subject: Subject, subject_id: str = "") -> str:
    return opaque(learner, subject, subject_id)


class RunningTurns:
    def __init__(self, capacity: int, peers: Peers) -> None:
        self._capacity, self._peers = capacity, peers
        self._lock = threading.Lock()
        self._turns: dict[str, RunningTurn] = {}
        self._stores = threading.Semaphore(_STORING_AT_ONCE)
        self._last_ended = -math.inf
        self.count = 0

    def idle_seconds(self) -> float:
        """Since this process last had a turn in progress."""
        return 0 if self.count else time.monotonic() - self._last_ended

    @contextmanager
    def seat(self) -> Iterator[None]:
        """Each turn holds a server thread. Refusing early keeps some free for every other route."""
        with self._lock:
            if self.count >= self._capacity:
                raise no_seat()
            self.count += 1
        try:
            yield
        finally:
            with self._lock:
                self._last_ended = time.monotonic()
                self.count -= 1

    def claim(self, learner: str, request_id: str) -> RunningTurn | None:
        """None while an earlier attempt at the same request is still running."""
        name, turn = opaque(learner, request_id), RunningTurn(_stores=self._stores)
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

    def attach(
        self, turn: RunningTurn, learner: str, conversation_id: str | None, *, new: bool, replaces: str | None
    ) -> None:
        """Say where the turn's exchange will go, before anyone is told the id of a `new` conversation."""
        conversation = conversation_id and _name(learner, "conversation", conversation_id)
        replaced = replaces and _name(learner, "exchange", replaces)
        turn.subjects = frozenset(filter(None, (_name(learner, "learner"), conversation, replaced)))
        if new and conversation:
            turn.starts = conversation
            # Holding the name is how other replicas know that the conversation exists.
            self._peers.take(conversation)

    def _let_go(self, *names: str | None) -> None:
        for name in filter(None, names):
            # A lost connection has released it already.
            with suppress(StorageError):
                self._peers.release(name)

    def _wait_until_free(self, name: str) -> bool:
        """False if another process still holds the name when time is up."""
        deadline = time.monotonic() + _STOP_WAIT_SECONDS
        while self._peers.held_elsewhere(name):
            if time.monotonic() > deadline:
                return False
            time.sleep(LISTEN_SECONDS)
        return True

    def _forget(self, name: str) -> None:
        with self._lock:
            self._turns.pop(name).ended.set()

    def release(self, learner: str, request_id: str) -> None:
        name = opaque(learner, request_id)
        self._let_go(self._turns[name].starts, name)
        self._forget(name)

    def stop(self, learner: str, request_id: str) -> None:
        """Returns once the partial reply is stored, so that the next message has it as context."""
        name = opaque(learner, request_id)
        if self._peers.held_elsewhere(name):
            self._peers.tell(name)
            self._wait_until_free(name)
        elif turn := self._turns.get(name):
            turn.stop.set()
            turn.ended.wait(_STOP_WAIT_SECONDS)
        else:
            raise NotFoundError("No reply to that request is being written.")

    def cancel(self, learner: str, subject: Subject, subject_id: str = "") -> bool:
        """Before a deletion: end the replies that depend on it, and keep nothing of them.

        Returns whether there was one. The ledger refuses an exchange whose subject is gone, but cannot tell a
        deleted new conversation from one that is yet to be stored, so only for that are other replicas awaited.
        """
        name = _name(learner, subject, subject_id)
        here, elsewhere = self._cancel_here(name), self._peers.held_elsewhere(name)
        self._peers.tell(name)
        if elsewhere and not self._wait_until_free(name):
            raise StorageError("The server that is writing this reply does not answer.")
        return here or elsewhere

    def _cancel_here(self, name: str) -> bool:
        with self._lock:
            turns = [turn for turn in self._turns.values() if name in turn.subjects]
        for turn in turns:
            turn.cancel()
            self._let_go(turn.starts)
        return bool(turns)

    def listen(self) -> bool:
        """Stop or cancel the turns that other processes were asked to."""
        with suppress(StorageError):
            for name in self._peers.heard():
                if turn := self._turns.get(name):
                    turn.stop.set()
                self._cancel_here(name)
        return False

    def stop_all(self) -> None:
        """For a server that is closing. Turns that are still queued get no seat."""
        with self._lock:
            self._capacity = 0
            for turn in self._turns.values():
                turn.stop.set()
