"""Sees stale partitions rebuilt: by the server if one is running, since it alone may touch Chroma."""

import time
from contextlib import ExitStack

from meno import data_directory
from meno.errors import SetupError
from meno.ledger import facts, partitions
from meno.ledger.database import Ledger
from meno.memory.follower import Follower
from meno.memory.indexes.chroma import EmbeddedChroma
from meno.ops.progress import Progress
from meno.settings import Settings

_PATIENCE_SECONDS = 600


def _stale_vectors(ledger: Ledger) -> int:
    with ledger.read() as connection:
        return sum(
            1 + partition.vector_count for partition in partitions.every(connection) if partition.stale
        )


def see_rebuilt(settings: Settings, ledger: Ledger, progress: Progress) -> None:
    total = left = _stale_vectors(ledger)
    follower, deadline = None, time.monotonic() + _PATIENCE_SECONDS
    with ExitStack() as stack:
        while left:
            progress("Rebuilding the index", max(0, total - left), total)
            if follower is None and (lock := data_directory.try_claim(settings.data_dir)):
                stack.callback(lock.release)
                with ledger.read() as connection:
                    model = facts.get(connection, facts.INDEXED_MODEL) or settings.embedding_model
                follower = Follower(
                    ledger, EmbeddedChroma(settings.data_dir, settings.open_partitions), model
                )
                stack.callback(follower.index.close)
            if follower is None or not follower.step():
                time.sleep(0.2)
            before, left = left, _stale_vectors(ledger)
            if left != before:
                deadline = time.monotonic() + _PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                raise SetupError(
                    "The index has made no progress for ten minutes. See the log, or run `meno doctor`."
                )
        progress("Rebuilding the index", total, total)
