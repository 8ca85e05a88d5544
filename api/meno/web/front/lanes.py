"""Each kind of request has threads of its own, and waits for one on the event loop, where waiting costs none."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from werkzeug.exceptions import ServiceUnavailable

from meno.tutor.active_turns import no_seat
from meno.web.admission import LaneName

# In a paced lane only so many start together. One that is still at work after this long is probably waiting,
# and lets another start. Sixteen busy threads left the event loop too little time to accept connections.
_PACED_AT_ONCE, _PACED_SECONDS = 4, 0.25


def busy() -> Exception:
    return ServiceUnavailable("The server is busy with other requests of this kind. Try again shortly.")


class Lane:
    def __init__(
        self,
        at_once: int,
        most: int,
        wait_seconds: float,
        refusal: Callable[[], Exception] = busy,
        *,
        paced: bool = False,
    ) -> None:
        """`most` counts every request in the lane: queued, at work, or stepped aside."""
        self.most = most
        self._inside = 0
        self._turns = asyncio.Semaphore(at_once)
        self._starts = asyncio.Semaphore(_PACED_AT_ONCE if paced else at_once)
        self._wait_seconds, self._refusal = wait_seconds, refusal

    def _count_out(self) -> None:
        self._inside -= 1

    async def enter(self) -> "Place":
        if self._inside >= self.most:
            raise self._refusal()
        self._inside += 1
        with ExitStack() as inside:
            inside.callback(self._count_out)
            at_work = inside.enter_context(ExitStack())
            starting = at_work.enter_context(ExitStack())
            try:
                async with asyncio.timeout(self._wait_seconds):
                    await self._turns.acquire()
                    at_work.callback(self._turns.release)
                    await self._starts.acquire()
                    starting.callback(self._starts.release)
            except TimeoutError:
                raise self._refusal() from None
            starting.callback(asyncio.get_running_loop().call_later(_PACED_SECONDS, starting.close).cancel)
            return Place(step_aside=at_work.close, leave=inside.pop_all().close)


@dataclass(frozen=True)
class Place:
    """Either may be called again."""

    # Lets the next request work, while this one only waits.
    step_aside: Callable[[], None]
    leave: Callable[[], None]


def open_lanes(max_streams: int) -> dict[LaneName, Lane]:
    """Few work at once: Python runs one thread at a time, and every busy one delays all the others."""
    return {
        "general": Lane(16, 512, 30, paced=True),
        # More than a worker has connections, so that a flood of checks fails none of them.
        "health": Lane(4, 4096, 30),
        "files": Lane(4, 1024, 30),
        # One child process reads at a time, and each of these holds its file in memory meanwhile.
        "attachments": Lane(2, 64, 60),
        # A reply steps aside once its prompt is written. The last of a full lane waits for all the others'.
        "replies": Lane(8, max_streams, 120, no_seat, paced=True),
        # These two only wait: for a reply to be stored, and for the model.
        "stops": Lane(16, 512, 30),
        "feedback": Lane(40, 128, 30, no_seat),
        # As many as `accounts/secrets.py` hashes at once.
        "passwords": Lane(2, 128, 10),
        # These wait for a school's server.
        "school": Lane(8, 512, 30),
        # The route has slots of its own, by size and by learner, and refuses at once when they are taken.
        "imports": Lane(16, 64, 2),
        # Each may hold a book's text in memory, for minutes.
        "materials": Lane(3, 32, 45),
        # A material's file is copied from the ledger to the spool.
        "downloads": Lane(2, 256, 60),
        "exports": Lane(2, 64, 30),
        # The route writes one at a time, for minutes. The second thread refuses the others.
        "backups": Lane(2, 64, 30),
    }
