"""The CPU time that one request may spend on rendering, however many texts it shows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from flask import g, has_request_context

# For all the Markdown of a request, and again for all its highlighting.
REQUEST_SECONDS = 0.5
# What each text has besides, so that tangled texts do not take the formatting of ordinary ones after them.
OWN_SECONDS = 0.02


class OutOfTimeError(Exception):
    pass


class Budget:
    """For one kind of work. Time is the thread's own CPU time, so a busy server renders like an idle one."""

    def __init__(self, seconds: float = REQUEST_SECONDS) -> None:
        self.seconds = seconds


class Share:
    """One text's share of a budget: its own time, and then what is left of everyone's, up to `most`."""

    def __init__(self, budget: Budget, most: float, own: float = OWN_SECONDS) -> None:
        self._budget, self._own = budget, own
        self.seconds = min(most, own + budget.seconds)
        self._deadline = 0.0

    @contextmanager
    def spending(self) -> Iterator[None]:
        if self.seconds <= 0:
            raise OutOfTimeError
        started = time.thread_time()
        self._deadline = started + self.seconds
        try:
            yield
        finally:
            spent = time.thread_time() - started
            self._budget.seconds = max(0, self._budget.seconds - max(0, spent - self._own))
            self.seconds, self._own = self.seconds - spent, max(0, self._own - spent)

    def check(self) -> None:
        """Call it often while spending."""
        if time.thread_time() > self._deadline:
            raise OutOfTimeError


def request_budget(work: str) -> Budget:
    """Outside a request, each call has one of its own."""
    budget: Budget = g.setdefault(f"{work}_budget", Budget()) if has_request_context() else Budget()
    return budget
