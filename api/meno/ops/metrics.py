"""The state of the store as Prometheus gauges."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from meno.ops.statistics import Statistics


class StoreCollector(Collector):
    def __init__(self, statistics: Statistics) -> None:
        self._statistics = statistics

    def collect(self) -> Iterator[Metric]:
        report = self._statistics.full()
        store, index = report["memory_store"], report["index"]
        mirror = index["mirror"] or {}
        for name, meaning, value in (
            ("memories", "Stored exchanges", store["total_memories"]),
            ("learners", "Guests and accounts", store["learners"]),
            ("degraded", "1 while recall does without the index", store["status"] != "operational"),
            ("index_backlog", "Changes that the index has yet to confirm", index["backlog"]),
            ("index_lag_seconds", "How long the oldest of them has waited", index["lag_seconds"]),
            (
                "mirror_ready",
                "1 while the mirror could serve",
                mirror["state"] == "ready" if mirror else None,
            ),
            ("mirror_backlog", "Changes that the mirror has yet to confirm", mirror.get("backlog")),
            ("mirror_lag_seconds", "How long the oldest of them has waited", mirror.get("lag_seconds")),
            ("replies_in_progress", "Replies being written", report["replies"]["in_progress"]),
            ("turns_today", "Turns counted against the daily quota", report["replies"]["today"]),
            ("reflections_waiting", "Problems that wait for reflection", report["reflection"]["waiting"]),
            ("storage_bytes", "Size of the data directory, or of the database", report["storage"]["bytes"]),
            ("free_bytes", "Free space on its disk", report["storage"]["free_bytes"]),
            ("backup_age_seconds", "Since the last backup by Meno", report["backup"]["age_seconds"]),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"meno_{name}", meaning, value)
        for label in ("agent_type", "language", "tier"):
            family = GaugeMetricFamily(f"meno_memories_by_{label}", "Stored exchanges", labels=[label])
            for value, count in store[f"by_{label}"].items():
                family.add_metric([value], count)
            yield family
