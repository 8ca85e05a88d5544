"""The turns in progress, so that one can be stopped and none is run twice at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from meno.errors import NotFoundError
from meno.tutor.models.protocol import ModelError

# A stopped turn ends at its next tick, then stores what it has.
_STOP_WAIT_SECONDS = 10


@dataclass(frozen=True)
class RunningTurn:
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class RunningTurns:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._turns: dict[tuple[str, str], RunningTurn] = {}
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
        with self._lock:
            if (learner, request_id) in self._turns:
                return None
            return self._turns.setdefault((learner, request_id), RunningTurn())

    def release(self, learner: str, request_id: str) -> None:
        with self._lock:
            self._turns.pop((learner, request_id)).ended.set()

    def stop(self, learner: str, request_id: str) -> None:
        """Returns once the partial reply is stored, so that the next message has it as context."""
        turn = self._turns.get((learner, request_id))
        if turn is None:
            raise NotFoundError("No reply to that request is being written.")
        turn.stop.set()
        turn.ended.wait(_STOP_WAIT_SECONDS)

    def stop_all(self) -> None:
        with self._lock:
            for turn in self._turns.values():
                turn.stop.set()
