"""Brings a server's upkeep forward, so that a scenario of minutes meets the work of days.

These functions run inside the server, as its prelude.
"""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from meno.indexes.sync import feeder
from meno.ops import maintenance
from meno.ops.maintenance import Maintenance, Schedule

# In the server's working directory.
PASS_MARK = "pass-ended"
_ERASING_SECONDS = 0.4


def prelude(*calls: str) -> str:
    return "\n".join(["from benchmarks.faults import hurrying", *(f"hurrying.{call}" for call in calls)])


def start_upkeep_at_once() -> None:
    schedule = Schedule.__init__

    def due_now(self: Schedule, job: Callable[[], float], first_in: float) -> None:
        schedule(self, job, 0)

    Schedule.__init__ = due_now


def erase_often(renew_every: int = 0) -> None:
    """With `renew_every`, every so many erasures are followed by the daily sweep and a new snapshot."""
    erase, numbers = Maintenance.snapshot, count(1)

    def hurried(self: Maintenance) -> float:
        erase(self)
        if renew_every and next(numbers) % renew_every == 0:
            self.daily_pass()
        return _ERASING_SECONDS

    Maintenance.snapshot = hurried
    start_upkeep_at_once()


def shorten_the_hour(seconds: float) -> None:
    """For the hourly pass, and the hourly comparison of the index. Each pass leaves `PASS_MARK`."""
    maintenance.PASS_SECONDS = feeder.VERIFY_SECONDS = seconds
    full_pass = Maintenance.full_pass

    def marked(self: Maintenance) -> float:
        until_next = full_pass(self)
        Path(PASS_MARK).touch()
        return until_next

    Maintenance.full_pass = marked
