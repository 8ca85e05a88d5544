"""Each kind of request has threads of its own, and waits for one on the event loop, where waiting costs none."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from werkzeug.exceptions import ServiceUnavailable

from meno.tutor.active_turns import no_seat
from meno.web.admission import LaneName


def busy() -> Exception:
    return ServiceUnavailable("The server is busy with other requests of this kind. Try again shortly.")


class Lane:
    def __init__(
        self, at_once: int, most: int, wait_seconds: float, refusal: Callable[[], Exception] = busy
    ) -> None:
        """`most` counts every request in the lane: queued, at work, or stepped aside."""
        self.most = most
        self.inside = 0
        self.turns = asyncio.Semaphore(at_once)
        self._wait_seconds, self._refusal = wait_seconds, refusal

    async def enter(self) -> "Place":
        if self.inside >= self.most:
            raise self._refusal()
        self.inside += 1
        try:
            async with asyncio.timeout(self._wait_seconds):
                await self.turns.acquire()
        except TimeoutError:
            self.inside -= 1
            raise self._refusal() from None
        return Place(self)


@dataclass
class Place:
    _lane: Lane
    _at_work: bool = True

    def step_aside(self) -> None:
        if self._at_work:
            self._at_work = False
            self._lane.turns.release()

    def leave(self) -> None:
        self.step_aside()
        self._lane.inside -= 1


def open_lanes(max_streams: int) -> dict[LaneName, Lane]:
    """Few work at once: Python runs one thread at a time, and every busy one delays all the others."""
    return {
        "general": Lane(16, 512, 30),
        "health": Lane(4, 512, 30),
        "files": Lane(4, 1024, 30),
        # A reply steps aside once its prompt is written. The last of a full lane waits for all the others'.
        "replies": Lane(8, max_streams, 120, no_seat),
        # These two only wait: for a reply to be stored, and for the model.
        "stops": Lane(16, 512, 30),
        "feedback": Lane(40, 128, 30, no_seat),
        # As many as `accounts/secrets.py` hashes at once.
        "passwords": Lane(2, 128, 10),
        # The route has slots of its own, by size and by learner, and refuses at once when they are taken.
        "imports": Lane(16, 64, 2),
        "exports": Lane(2, 64, 30),
        # The route writes one at a time, for minutes. The second thread refuses the others.
        "backups": Lane(2, 64, 30),
    }
