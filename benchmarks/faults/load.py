"""Learners who keep asking, retry as a client should, and remember what they were told was stored."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import requests

from benchmarks.faults.questions import question
from tests.support.learner import Learner, events_of

_MOST_ATTEMPTS = 50_000
_MOST_SECONDS = 3600


@dataclass
class Acknowledged:
    id: str
    question: str
    at: float
    deleting_at: float = float("inf")
    deleted_at: float = float("inf")


class Writer:
    def __init__(self, learner: Learner, *, pause: float, delete_every: int = 0) -> None:
        self.learner = learner
        self.acknowledged: list[Acknowledged] = []
        self.interrupted = 0
        self._pause, self._delete_every = pause, delete_every
        self._unanswered = False

    def ask(self, number: int) -> str | None:
        """The stored exchange's id. Every other question is streamed."""
        choices = {"request_id": f"request-{number}"}
        if number % 2:
            response = self.learner.open_stream(question(number), choices=choices)
            done = dict(events_of(response.text)).get("done")
        else:
            response = self.learner.request(
                "POST", "/api/chat", json={"message": question(number), **choices}
            )
            done = response.json() if response.ok else None
        assert response.status_code in (200, 503), response.text
        return done["id"] if done else None

    def _attempt(self) -> None:
        number = len(self.acknowledged)
        try:
            id_ = self.ask(number)
        except requests.RequestException:
            id_ = None
        self.interrupted += id_ is None and not self._unanswered
        self._unanswered = id_ is None
        if id_ is None:
            time.sleep(0.2)
            return
        self.acknowledged.append(Acknowledged(id_, question(number), time.monotonic()))
        if self._delete_every and number and number % self._delete_every == 0:
            # From the middle of the history, so that old pages of the ledger change too.
            doomed = self.acknowledged[number // 2]
            doomed.deleting_at = time.monotonic()
            self.learner.delete(f"/api/memories/{doomed.id}")
            doomed.deleted_at = time.monotonic()

    def write_until(self, stop: threading.Event) -> None:
        deadline = time.monotonic() + _MOST_SECONDS
        for _ in range(_MOST_ATTEMPTS):
            if stop.wait(self._pause) or time.monotonic() > deadline:
                return
            self._attempt()

    def finish(self) -> None:
        """Retry the request that has had no answer, if there is one."""
        if self._unanswered:
            self._attempt()
        assert not self._unanswered, "a retry failed on a healthy server"


class Asking(Protocol):
    acknowledged: list[Acknowledged]

    def write_until(self, stop: threading.Event) -> None: ...


def total(writers: Sequence[Asking]) -> int:
    return sum(len(writer.acknowledged) for writer in writers)


@contextmanager
def writing(writers: Sequence[Asking]) -> Iterator[None]:
    stop = threading.Event()
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.write_until, stop) for writer in writers]
        try:
            yield
        finally:
            stop.set()
    for one in running:
        one.result()
