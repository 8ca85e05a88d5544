"""The doctor's checks of the servers that Meno leans on. They change nothing that Meno stores."""

from contextlib import closing
from typing import Literal

from meno.core.errors import SetupError
from meno.indexes.choose import build_index
from meno.indexes.protocol import IndexDamagedError
from meno.settings.stores import IndexChoice

Verdict = Literal["ok", "warning", "problem"]
Result = tuple[Verdict, str]

_REDIS_SECONDS = 2


def remote_index(choice: IndexChoice) -> Result:
    with closing(build_index(choice)) as index:
        try:
            index.open()
            index.check()
        except SetupError:
            raise
        except IndexDamagedError:
            return "warning", f"{index.name} at {index.place} has lost data. A server refills it."
        # Each engine has errors of its own, and their messages may quote a key.
        except Exception as error:
            return (
                "problem",
                f"{index.name} at {index.place} does not answer ({type(error).__name__}). "
                f"Start it, or correct {choice.setting}_URL.",
            )
        return "ok", f"{index.name} at {index.place} answers."


def redis_server(url: str) -> Result:
    import redis

    try:
        waits = {"socket_timeout": _REDIS_SECONDS, "socket_connect_timeout": _REDIS_SECONDS}
        with closing(redis.Redis.from_url(url, **waits)) as client:
            client.ping()
    except (redis.RedisError, ValueError, TypeError) as error:
        return (
            "problem",
            f"It cannot be used ({type(error).__name__}). Start it, or correct MENO_REDIS_URL and its password.",
        )
    return "ok", "It answers."
