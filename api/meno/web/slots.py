"""Bounds how many requests do one kind of long work at once. Any more are refused, and none waits."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.exceptions import ServiceUnavailable

_RETRY_SECONDS = 10


class Slots:
    def __init__(self, work: str, *, total: int, each: int) -> None:
        """`each` is for one learner, so that nobody can take them all."""
        self._work, self._total, self._each = work, total, each
        self._held: Counter[str] = Counter()
        self._changing = threading.Lock()

    @contextmanager
    def held_by(self, learner: str) -> Iterator[None]:
        with self._changing:
            if (has_theirs := self._held[learner] >= self._each) or self._held.total() >= self._total:
                whose = "Your other" if has_theirs else "Other"
                raise ServiceUnavailable(
                    f"{whose} {self._work} are running. Try again shortly.", retry_after=_RETRY_SECONDS
                )
            self._held[learner] += 1
        try:
            yield
        finally:
            with self._changing:
                self._held -= Counter([learner])
