"""Sees stale partitions rebuilt: by a server if one is running, since it alone may write to the indexes."""

import time
from contextlib import ExitStack, closing

from meno.core.errors import SetupError
from meno.indexes.choose import build_index
from meno.indexes.sync.indexing import DUTY, Indexing
from meno.ledger.database import Ledger
from meno.ledger.peers import Peers, open_peers
from meno.ledger.queries import holdings
from meno.runtime import data_directory
from meno.runtime.reporting import Progress
from meno.settings import Settings

_PATIENCE_SECONDS = 600


def _work_left(ledger: Ledger) -> int:
    with ledger.read() as connection:
        return holdings.work_left(connection)


def _take_over(settings: Settings, ledger: Ledger, peers: Peers, stack: ExitStack) -> Indexing | None:
    """None while a server does the work."""
    if peers.others_attend() or not peers.take(DUTY):
        return None
    if settings.uses_data_dir:
        if (lock := data_directory.try_claim(settings.data_dir)) is None:
            # A server that is starting has the directory, and is about to want the lead.
            peers.release(DUTY)
            return None
        stack.callback(lock.release)
    with ledger.read() as connection:
        model = next((one.model for one in holdings.enrolled(connection).values()), settings.embedding_model)
    indexing = Indexing(ledger, [build_index(choice) for choice in settings.indexes], model, peers)
    stack.callback(indexing.close)
    indexing.open()
    if down := [one.index.place for one in indexing.followers if one.index.place and one.state == "down"]:
        raise SetupError(f"The index at {down[0]} does not answer. A server will rebuild it once it does.")
    return indexing


def see_rebuilt(settings: Settings, ledger: Ledger, progress: Progress) -> None:
    with closing(open_peers(settings)) as peers, ExitStack() as stack:
        indexing = _take_over(settings, ledger, peers, stack)
        total = left = _work_left(ledger)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while left:
            progress("Rebuilding the index", max(0, total - left), total)
            indexing = indexing or _take_over(settings, ledger, peers, stack)
            if indexing is None or not indexing.step():
                time.sleep(0.2)
            before, left = left, _work_left(ledger)
            if left != before:
                deadline = time.monotonic() + _PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                raise SetupError(
                    "The index has made no progress for ten minutes. See the log, or run `meno doctor`."
                )
        progress("Rebuilding the index", total, total)
