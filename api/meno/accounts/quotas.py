"""Each learner's quotas for storage and for embedding work.

A process tallies what its requests use, and adds that to the ledger's figures a step at a time, so that an
ordinary turn needs no transaction for it. The figure for storage only grows. When it reaches the quota, the
learner's rows are counted, which is how deleting frees room without any deletion having to report it.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from meno.core.errors import QuotaError, StorageError, StorageFullError
from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.queries import learners, quota_use
from meno.ledger.queries.quota_use import Quota
from meno.ledger.sizes import stored_bytes
from meno.runtime.free_disk import require_free_disk
from meno.settings import Settings

# A step is one part in this many of a quota. It is what a process may let pass unseen, or lose in a restart.
_STEPS = 100
# Tallies of more learners than this are dropped, the longest idle first. Each takes about 1 kB.
_LEARNERS_TALLIED = 4096
# A count that refused a learner is believed for this long, unless they have changed something.
_COUNT_HOLDS_SECONDS = 10
# A full history is over the quota, by its last request and by the summaries that were made afterwards. So an
# export that is being imported may fill this many times the quota.
_EXPORT_STRETCH = 1.25
# Waiting frees no storage, but a 429 must name a time.
_STORAGE_RETRY_SECONDS = 3600

_DAILY_REFUSALS: Mapping[Quota, str] = {
    "embedding": "You have used today's embedding quota of {:,} passages, which chats, searches and new or "
    "reworded memories draw on. It starts again at midnight UTC. You can still read, export and delete.",
    "import_embedding": "You have used today's import quota of {:,} embedded passages. "
    "It starts again at midnight UTC.",
}


@dataclass(frozen=True)
class _Count:
    """Of a learner's storage, with the ledger's number of their deletions and rewordings at that time."""

    bytes: int
    rewrites: int
    holds_until: float


@dataclass
class _Tally:
    """One learner's use, as this process knows it."""

    # Of the figures in `recorded`. It is empty until they have been read.
    day: str = ""
    recorded: dict[Quota, int] = field(default_factory=dict)
    unrecorded: Counter[Quota] = field(default_factory=Counter)
    counted: _Count | None = None

    def used(self, quota: Quota) -> int:
        return self.recorded.get(quota, 0) + self.unrecorded[quota]


def _today() -> str:
    return now().date().isoformat()


def _megabytes(count: int) -> str:
    return f"{count / 2**20:,.0f} MiB"


class LearnerQuotas:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        # 0 means no limit.
        self.limits: Mapping[Quota, int] = {
            "storage": settings.learner_storage_mb << 20,
            "embedding": settings.learner_daily_passages if settings.rate_limits else 0,
            "import_embedding": settings.learner_daily_import_passages if settings.rate_limits else 0,
        }
        self._disk = None if settings.database_url else settings.data_dir
        self._tally_of: Callable[[str], _Tally] = lru_cache(_LEARNERS_TALLIED)(lambda _: _Tally())
        self._changing = threading.Lock()

    def charge(self, learner: str, quota: Quota, amount: int) -> None:
        """It touches no ledger, so it may be called inside a transaction."""
        tally = self._tally_of(learner)
        with self._changing:
            tally.unrecorded[quota] += amount
            if quota == "storage":
                tally.counted = None

    def require(self, learner: str, quota: Quota, *, stretch: float = 1) -> None:
        """Before work begins. Work that has begun is finished, even if it passes the quota."""
        if not (limit := stretch * self.limits[quota]):
            return
        tally = self._tally_of(learner)
        if tally.day != _today() or tally.used(quota) >= limit or self._has_a_step(tally):
            self._record(learner, tally)
        if quota == "storage" and (quota not in tally.recorded or tally.used(quota) >= limit):
            self._count_storage(learner, tally)
        if tally.used(quota) >= limit:
            raise self._refusal(quota, tally.used(quota))

    def require_storage(self, learner: str, *, for_export: bool = False) -> None:
        """For all that stores, except a chat: the last of the disk is kept for those."""
        if self._disk:
            require_free_disk(self._disk)
        self.require(learner, "storage", stretch=_EXPORT_STRETCH if for_export else 1)

    def admit_guest(self, account: str, guest: str) -> None:
        """Before a merge. The account is charged for the guest's history, if it has room for it."""
        if not (limit := self.limits["storage"]):
            return
        with self._ledger.read() as connection:
            own, theirs = stored_bytes(connection, account), stored_bytes(connection, guest)
        if theirs and own + theirs > limit:
            raise StorageFullError(
                f"The guest's history and the account's would take {_megabytes(own + theirs)} together, which "
                f"is over the storage quota of {_megabytes(limit)}. Delete some conversations on either side, "
                "or go on without merging.",
                _STORAGE_RETRY_SECONDS,
            )
        self.charge(account, "storage", theirs)
        self.record_step(account)

    def record_step(self, learner: str) -> None:
        """After work that may have been large, so that other processes see it."""
        if self._has_a_step(tally := self._tally_of(learner)):
            with suppress(StorageError):
                self._record(learner, tally)

    def use(self, learner: str) -> dict[Quota, int]:
        """With storage counted afresh."""
        tally, day = self._tally_of(learner), _today()
        with self._ledger.read() as connection:
            used = quota_use.of_learner(connection, learner, day)
            for quota in quota_use.DAILY if tally.day in ("", day) else ():
                used[quota] += tally.unrecorded[quota]
            used["storage"] = stored_bytes(connection, learner)
        return used

    def _has_a_step(self, tally: _Tally) -> bool:
        return any(0 < limit <= _STEPS * tally.unrecorded[quota] for quota, limit in self.limits.items())

    def _record(self, learner: str, tally: _Tally) -> None:
        """Adds the tally to the ledger's figures if it is worth a write, and learns what others have added."""
        day = _today()
        with self._changing:
            for quota in quota_use.DAILY if tally.day not in ("", day) else ():
                tally.unrecorded[quota] = tally.recorded[quota] = 0
            is_over = any(0 < limit <= tally.used(quota) for quota, limit in self.limits.items())
            added = +tally.unrecorded if is_over or self._has_a_step(tally) else Counter[Quota]()
            tally.unrecorded -= added
        if added:
            try:
                tally.recorded, tally.day = self._write(learner, day, added), day
                return
            except StorageError:
                # Searches must go on while the ledger can only be read.
                with self._changing:
                    tally.unrecorded += added
        with self._ledger.read() as connection:
            tally.recorded, tally.day = quota_use.of_learner(connection, learner, day), day

    def _write(
        self, learner: str, day: str, added: Counter[Quota], storage: int | None = None
    ) -> dict[Quota, int]:
        with self._ledger.write(learner) as connection:
            used = quota_use.of_learner(connection, learner, day)
            used = {quota: amount + added[quota] for quota, amount in used.items()}
            if storage is not None:
                used["storage"] = storage
            if learners.exists(connection, learner):
                quota_use.put(connection, learner, day, used)
        return used

    def _count_storage(self, learner: str, tally: _Tally) -> None:
        covered, recorded = tally.unrecorded["storage"], tally.recorded.get("storage")
        with self._ledger.read() as connection:
            rewrites = learners.state(connection, learner).rewrites
            last, moment = tally.counted, time.monotonic()
            if last and (last.bytes, last.rewrites) == (recorded, rewrites) and moment < last.holds_until:
                return
            counted = stored_bytes(connection, learner)
        # A small history is quicker to count again than to record.
        if counted != recorded and (recorded is not None or _STEPS * counted >= self.limits["storage"]):
            with suppress(StorageError):
                self._write(learner, _today(), Counter(), counted)
        with self._changing:
            tally.recorded["storage"], tally.counted = (
                counted,
                _Count(counted, rewrites, moment + _COUNT_HOLDS_SECONDS),
            )
            tally.unrecorded["storage"] = max(0, tally.unrecorded["storage"] - covered)

    def _refusal(self, quota: Quota, used: int) -> QuotaError:
        if quota == "storage":
            return StorageFullError(
                f"Your history takes {_megabytes(used)}, and your storage quota is "
                f"{_megabytes(self.limits[quota])}. Delete conversations or memories to make room. "
                "You can export them first, on the account page.",
                _STORAGE_RETRY_SECONDS,
            )
        return QuotaError.until_midnight(_DAILY_REFUSALS[quota].format(self.limits[quota]), now())
