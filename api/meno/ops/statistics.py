"""What `/stats` reports. None of it is a learner's text or name."""

import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Generic, TypeVar

from meno.core.fields import now
from meno.core.languages import LABELS
from meno.core.vocabulary import AGENT_TYPES
from meno.ledger.queries import counts, usage
from meno.memory.system import Memory
from meno.ops.backup import backup_age
from meno.runtime.measurements import Measurements
from meno.settings import Settings
from meno.tutor.reflection.reflector import Reflector
from meno.tutor.turn import Tutor

GROWTH_DAYS = 30
# In a store this large, counts are reused, so that they take at most a hundredth of the time.
_BREAKDOWN_REUSED_FROM = 10_000
_TOTAL_REUSED_FROM = 200_000
_REUSE_FACTOR = 100

T = TypeVar("T")
Report = dict[str, Any]


def bytes_in(directory: Path) -> int:
    """Files and folders come and go meanwhile, which `Path.rglob` does not survive."""
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):
                total += Path(folder, name).stat().st_size
    return total


def _ratio(part: float, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None


class _Reused(Generic[T]):
    def __init__(self, count: Callable[[], T], large: Callable[[T], bool]) -> None:
        self._count, self._large = count, large
        self._lock = threading.Lock()
        self._until = 0.0

    def get(self) -> T:
        with self._lock:
            if (started := time.monotonic()) >= self._until:
                self._counted = self._count()
                if self._large(self._counted):
                    self._until = started + _REUSE_FACTOR * (time.monotonic() - started)
            return self._counted


class Statistics:
    def __init__(
        self,
        settings: Settings,
        memory: Memory,
        tutor: Tutor,
        measurements: Measurements,
        reflector: Reflector,
    ) -> None:
        self._reflector = reflector
        self._settings, self._memory, self._tutor, self._measurements = settings, memory, tutor, measurements
        self._total = _Reused(self._count_all, lambda total: total >= _TOTAL_REUSED_FROM)
        self._breakdown = _Reused(
            self._count, lambda counted: counted[0]["by_agent_type"].total() >= _BREAKDOWN_REUSED_FROM
        )

    def _count_all(self) -> int:
        with self._memory.ledger.read() as connection:
            return counts.total_exchanges(connection)

    def summary(self) -> Report:
        status = "operational" if self._memory.healthy else "degraded"
        return {"memory_store": {"total_memories": self._total.get(), "status": status}}

    def _count(self) -> tuple[Report, list[Report]]:
        with self._memory.ledger.read() as connection:
            groups, moving = counts.grouped(connection), counts.in_moving_tiers(connection)
            learners = counts.total_learners(connection)
        agents, languages = Counter[str](dict.fromkeys(AGENT_TYPES, 0)), Counter[str]()
        days, long_term = Counter[object](), 0
        for agent_type, language, kept, day, count in groups:
            agents[agent_type] += count
            # An unknown language's name is a learner's text.
            languages[language if language in LABELS else "other"] += count
            days[day] += count
            long_term += count * kept
        tiers = {
            "conversation": moving["conversation"],
            "short_term": moving["short_term"],
            "long_term": long_term,
        }
        tiers["archive"] = agents.total() - sum(tiers.values())
        recent = [now().date() - timedelta(ago) for ago in reversed(range(GROWTH_DAYS))]
        breakdown = {
            "learners": learners,
            "by_agent_type": agents,
            "by_language": languages,
            "by_tier": tiers,
        }
        return breakdown, [{"day": day.isoformat(), "exchanges": days[day]} for day in recent]

    def _storage(self) -> Report:
        """PostgreSQL does not tell how full its disk is."""
        directory = self._settings.data_dir
        if self._settings.database_url:
            return {"ledger": "postgresql", "bytes": self._memory.ledger.size(), "free_bytes": None}
        return {
            "ledger": "sqlite",
            "bytes": bytes_in(directory),
            "free_bytes": shutil.disk_usage(directory).free,
        }

    def _reflection(self) -> Report:
        background, results = self._reflector.model, self._measurements.reflections
        totals = self._measurements.totals
        return {
            "enabled": background is not None,
            "model": background and background.model.status().name,
            "waiting": self._reflector.jobs.count(),
            "calls": results.total(),
            "calls_by_result": results,
            "notes": totals["reflection_notes"],
            "prompt_tokens": totals["reflection_read"],
            "reply_tokens": totals["reflection_wrote"],
        }

    def _last_error(self) -> Report | None:
        if (last := self._measurements.last_error) is None:
            return None
        moment, kind, cause = last
        return {"kind": kind, "cause": cause, "age_seconds": max(0, round((now() - moment).total_seconds()))}

    def full(self) -> Report:
        breakdown, growth = self._breakdown.get()
        measured, totals = self._measurements, self._measurements.totals
        with self._memory.ledger.read() as connection:
            index, age = self._memory.indexing.report(connection), backup_age(connection)
            turns_today = usage.turns(connection, now().date().isoformat(), usage.EVERYONE)
        model = self._tutor.model.status()
        return {
            "memory_store": self.summary()["memory_store"] | breakdown,
            "growth": growth,
            "recall": {
                "count": totals["recalls"],
                "hit_rate": _ratio(totals["hits"], totals["recalls"]),
                "average_similarity": _ratio(measured.similarity_sum, totals["memories"]),
                "latency_ms": measured.recall.milliseconds(),
            },
            "replies": {
                "count": totals["replies"],
                "in_progress": self._tutor.running.count,
                "latency_ms": measured.reply.milliseconds(),
                "first_token_ms": measured.first_token.milliseconds(),
                "today": turns_today,
                "daily_quota": self._tutor.quotas.whole_service or None,
            },
            "model": {
                "name": model.name,
                "state": model.state,
                "errors": measured.errors.total(),
                "errors_by_kind": measured.errors,
                "last_error": self._last_error(),
                "prompt_tokens": totals["prompt_tokens"],
                "cached_tokens": totals["cached_tokens"],
                "cache_write_tokens": totals["cache_write_tokens"],
                "reply_tokens": totals["reply_tokens"],
            },
            "reflection": self._reflection(),
            "card_feedback": {
                "calls": measured.feedback.total(),
                "calls_by_result": measured.feedback,
                "prompt_tokens": totals["feedback_read"],
                "reply_tokens": totals["feedback_wrote"],
            },
            "index": index,
            "storage": self._storage(),
            "backup": {"age_seconds": None if age is None else round(age.total_seconds())},
        }
