"""A thread that does work in small steps, and rests when there is none."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)


class Background:
    def __init__(self, name: str, step: Callable[[], bool], rest_seconds: float) -> None:
        """`step` returns True if it may have more to do."""
        self._step = step
        self._rest_seconds = rest_seconds
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, patience: float = 20) -> None:
        self._stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(patience)

    def _run(self) -> None:
        while not self._stopping:
            self._woken.clear()
            try:
                busy = self._step()
            except Exception:
                log.exception("Background work failed and will be tried again")
                busy = False
            if not busy and not self._stopping:
                self._woken.wait(self._rest_seconds)
