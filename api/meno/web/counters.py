"""Rate limits counted in Redis, for all processes. While Redis is away, each process counts by itself.

The limiter's own fallback takes any refusal but its own for an outage, and fails the requests that meet one.
"""

import logging
import time
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import redis
from limits.storage import MemoryStorage, RedisStorage, Storage
from redis.backoff import NoBackoff
from redis.retry import Retry

from meno.core.errors import SetupError

log = logging.getLogger(__name__)

T = TypeVar("T")

SCHEME = "meno-shared"
_TIMEOUT_SECONDS = 0.5
_PAUSE_SECONDS = 10
_REFUSALS = (redis.AuthenticationError, redis.ResponseError, redis.InvalidResponse, ValueError, TypeError)


class SharedCounters(Storage):
    STORAGE_SCHEME: ClassVar = [SCHEME]  # type: ignore[misc]

    def __init__(self, uri: str, *, redis_url: str, namespace: str) -> None:
        super().__init__(uri)
        self._own = MemoryStorage()
        self._paused_until = 0.0
        options: dict[str, Any] = {
            "socket_timeout": _TIMEOUT_SECONDS,
            "socket_connect_timeout": _TIMEOUT_SECONDS,
            # The one retry is for a pooled connection that Redis has closed.
            "retry": Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        }
        try:
            self._shared = RedisStorage(redis_url, key_prefix=f"meno:{namespace}", **options)
            self._shared.get("")
        except _REFUSALS:
            raise SetupError(
                "MENO_REDIS_URL: it is not accepted. Check that it names a Redis server, and its password, "
                "database number and options."
            ) from None
        except redis.RedisError as error:
            self._pause(error)

    def _pause(self, error: Exception) -> None:
        self._paused_until = time.monotonic() + _PAUSE_SECONDS
        log.error(
            "MENO_REDIS_URL: Redis does not answer (%s). Start it, or correct the setting. "
            "This process counts rate limits by itself meanwhile.",
            type(error).__name__,
        )

    def _either(self, call: Callable[[Storage], T]) -> T:
        if time.monotonic() >= self._paused_until:
            try:
                return call(self._shared)
            except redis.RedisError as error:
                self._pause(error)
        return call(self._own)

    @property
    def base_exceptions(self) -> type[Exception]:
        return redis.RedisError

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        return self._either(lambda storage: storage.incr(key, expiry, amount))

    def get(self, key: str) -> int:
        return self._either(lambda storage: storage.get(key))

    def get_expiry(self, key: str) -> float:
        return self._either(lambda storage: storage.get_expiry(key))

    def clear(self, key: str) -> None:
        self._either(lambda storage: storage.clear(key))

    def check(self) -> bool:
        return self._either(lambda storage: storage.check())

    def reset(self) -> int | None:
        return self._either(lambda storage: storage.reset())
