"""How far the system's clock is believed. One that is wrong for a start must not get anything deleted."""

from dataclasses import dataclass
from datetime import datetime, timedelta

# A server may be off for this long, and its next start is an ordinary one.
ORDINARY_GAP = timedelta(days=7)
# Long enough for an operator to notice a wrong clock, over a weekend too.
PROBATION = timedelta(days=3)
# Machines' clocks may differ by this much. A stamp that is further ahead is distrusted.
SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class Belief:
    # The last reading that was believed.
    believed: datetime
    # The first reading after a jump, while the clock has yet to prove itself.
    jumped_to: datetime | None = None

    def after(self, reading: datetime) -> "Belief":
        """A jump is believed once the clock has kept to its new course for `PROBATION`."""
        if abs(reading - self.believed) <= ORDINARY_GAP:
            return Belief(reading)
        if self.jumped_to is None or reading < self.jumped_to:
            return Belief(self.believed, reading)
        if reading - self.jumped_to < PROBATION:
            return self
        if reading - self.jumped_to <= PROBATION + ORDINARY_GAP:
            return Belief(reading)
        # Another jump. A machine that is seldom on must get somewhere, so the one before is believed.
        return Belief(self.jumped_to, reading)

    def at(self, reading: datetime) -> "Time":
        if self.jumped_to is None:
            return Time(reading, reading)
        return Time(reading, min(reading, self.believed + (reading - self.jumped_to)), doubted=True)


@dataclass(frozen=True)
class Time:
    # What the clock says, for stamps.
    shown: datetime
    # What is deleted by age goes by this one: in doubt, time goes on as if there had been no jump.
    sure: datetime
    doubted: bool = False
