"""The queue of requests for a model that writes one reply at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from meno.llm.protocol import ModelError

# About one reply of the default model on two cores.
RETRY_AFTER_SECONDS = 20


def busy() -> ModelError:
    return ModelError(
        "busy", "The built-in model is busy with other learners. Try again soon.", RETRY_AFTER_SECONDS
    )


class RequestQueue:
    """First come, first served."""

    def __init__(self, most_waiting: int) -> None:
        self._most_waiting = most_waiting
        self._places: list[object] = []
        self._moved = threading.Condition()

    @contextmanager
    def join(self) -> Iterator[object]:
        place = object()
        with self._moved:
            if len(self._places) > self._most_waiting:
                raise busy()
            self._places.append(place)
        try:
            yield place
        finally:
            with self._moved:
                self._places.remove(place)
                self._moved.notify_all()

    @property
    def is_empty(self) -> bool:
        return not self._places

    def wait(self, place: object, seconds: float) -> int:
        """Return how many are ahead, as soon as that is none or the time is up."""
        with self._moved:
            self._moved.wait_for(lambda: self._places[0] is place, seconds)
            return self._places.index(place)
