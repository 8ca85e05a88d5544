"""Restarts the worker when a backup is untarred under it."""

import logging
import os

from meno.ledger.database import Ledger
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.runtime import data_directory

log = logging.getLogger(__name__)

_STILL_SECONDS = 2


def restart_if_replaced(ledger: Ledger) -> bool:
    if isinstance(ledger, SqliteLedger) and ledger.replaced():
        log.error("The data directory was replaced. Answering 503 until it is still, then restarting")
        data_directory.wait_until_still(ledger.path.parent, _STILL_SECONDS)
        # Not an orderly exit: closing SQLite and Chroma would write into the restored files.
        os._exit(1)
    return False
