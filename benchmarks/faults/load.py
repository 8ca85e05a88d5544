"""Learners who keep asking, retry as a client should, and remember what they were told was stored."""

import math
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import requests

from benchmarks.faults.questions import markers_in, question
from tests.support.learner import Learner, events_of

_MOST_ATTEMPTS = 50_000
_MOST_SECONDS = 3600
_CHANGES = ("edited", "deleted", "regenerated", "deleted", "asked anew")


@dataclass
class Acknowledged:
    """One wording of an exchange. An edit or a regeneration ends it as a deletion does, and adds another."""

    id: str
    question: str
    at: float
    answer: str = ""
    deleting_at: float = math.inf
    deleted_at: float = math.inf
    successor: "Acknowledged | None" = None

    @property
    def removed_markers(self) -> set[str]:
        kept = markers_in(f"{self.successor.question} {self.successor.answer}") if self.successor else set()
        return markers_in(f"{self.question} {self.answer}") - kept


class Writer:
    def __init__(self, learner: Learner, *, pause: float, change_every: int = 0, first: int = 0) -> None:
        """After every so many exchanges, an earlier one is deleted, edited, regenerated or asked anew.

        Questions are numbered from `first`, so writers ask the same ones unless that differs.
        """
        self.learner = learner
        self.acknowledged: list[Acknowledged] = []
        self.interrupted = 0
        self.changes = Counter[str]()
        self._pause, self._change_every, self._first = pause, change_every, first
        self._unanswered = False

    def _chat(self, number: int, text: str, **choices: str) -> dict[str, Any] | None:
        """Every other question is streamed."""
        choices["request_id"] = f"request-{number}"
        if number % 2:
            response = self.learner.open_stream(text, choices=choices)
            done = dict(events_of(response.text)).get("done")
        else:
            response = self.learner.request("POST", "/api/chat", json={"message": text, **choices})
            done = response.json() if response.ok else None
        assert response.status_code in (200, 503), response.text
        return done

    def ask(self, number: int) -> str | None:
        """The stored exchange's id."""
        done = self._chat(number, question(number))
        return done["id"] if done else None

    def change(self, old: Acknowledged, how: str) -> None:
        number, path = self._first + len(self.acknowledged), f"/api/memories/{old.id}"
        old.deleting_at = time.monotonic()
        if how == "deleted":
            self.learner.delete(path)
        elif how == "edited":
            self.learner.patch(path, question=question(number))
            old.successor = Acknowledged(old.id, question(number), time.monotonic(), old.answer)
        else:
            text = old.question if how == "regenerated" else question(number)
            done = self._chat(number, text, replaces=old.id)
            assert done, "a healthy server refused a regeneration"
            old.successor = Acknowledged(done["id"], text, time.monotonic(), done["reply"])
        old.deleted_at = time.monotonic()
        self.acknowledged += filter(None, [old.successor])
        self.changes[how] += 1

    def attempt(self) -> None:
        number = self._first + len(self.acknowledged)
        try:
            done = self._chat(number, question(number))
        except requests.RequestException:
            done = None
        self.interrupted += done is None and not self._unanswered
        self._unanswered = done is None
        if done is None:
            time.sleep(0.2)
            return
        self.acknowledged.append(Acknowledged(done["id"], question(number), time.monotonic(), done["reply"]))
        if self._change_every and number and number % self._change_every == 0:
            # From the middle of the history, so that old pages of the ledger change too.
            standing = [one for one in self.acknowledged if one.deleting_at == math.inf]
            self.change(standing[(len(standing) - 1) // 2], _CHANGES[self.changes.total() % len(_CHANGES)])

    def write_until(self, stop: threading.Event) -> None:
        deadline = time.monotonic() + _MOST_SECONDS
        for _ in range(_MOST_ATTEMPTS):
            if stop.wait(self._pause) or time.monotonic() > deadline:
                return
            self.attempt()

    def finish(self) -> None:
        """Retry the request that has had no answer, if there is one."""
        if self._unanswered:
            self.attempt()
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
