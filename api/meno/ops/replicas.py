"""Joins the other servers of a ledger, unless running beside them is unsafe."""

import logging
import time

from meno.core.errors import SetupError, StorageError
from meno.ledger.peers import Peers
from meno.settings import Settings

log = logging.getLogger(__name__)

# A server that was just told to stop, or killed, may still be letting go.
_WAIT_SECONDS = 4


def _refusal(local: list[str]) -> str:
    if local:
        return (
            f"{local[0]}: an index in the data directory cannot follow a ledger that another Meno process is "
            f"using. Set {local[0]}_URL to a server or {local[0]}=pgvector, or stop the other process."
        )
    return (
        "MENO_DATABASE_URL: another Meno process has this ledger to itself: a migration, a restore, or a "
        "server whose index is in its data directory. Let it finish, or stop it."
    )


def join(peers: Peers, settings: Settings) -> None:
    local = [choice.setting for choice in settings.indexes if choice.local]
    deadline = time.monotonic() + _WAIT_SECONDS
    try:
        while not peers.attend(alone=bool(local)):
            if time.monotonic() > deadline:
                raise SetupError(_refusal(local))
            time.sleep(0.2)
        # Not refused: a deploy that overlaps the old server for a moment looks the same.
        if settings.rate_limits and settings.redis_url is None and peers.others_attend():
            log.warning(
                "Each server of this ledger allows the whole of every rate limit. Set MENO_REDIS_URL."
            )
    except StorageError as error:
        raise SetupError(f"MENO_DATABASE_URL: {error}") from error
