"""What the server has done since it started, for `/stats` and for Prometheus."""

import statistics
from collections import Counter as Tally
from collections import deque
from collections.abc import Sequence
from datetime import datetime
from threading import Lock
from typing import Literal

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from meno.core.fields import now

# Medians and percentiles are over this many of the latest.
WINDOW = 1000
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)

ReflectionResult = Literal["written", "dropped", "failed", "yielded", "outdated"]
FeedbackResult = Literal["given", "dropped", "failed"]


class Timings:
    def __init__(self, name: str, meaning: str, registry: CollectorRegistry) -> None:
        self._histogram = Histogram(name, meaning, buckets=_SECONDS, registry=registry)
        self._latest: deque[float] = deque(maxlen=WINDOW)

    def add(self, seconds: float) -> None:
        self._histogram.observe(seconds)
        self._latest.append(seconds)

    def milliseconds(self) -> dict[str, float | None]:
        ordered = sorted(self._latest.copy())
        if not ordered:
            return {"median": None, "p95": None}
        p95 = ordered[min(len(ordered) - 1, int(0.95 * len(ordered)))]
        return {"median": round(1000 * statistics.median(ordered), 1), "p95": round(1000 * p95, 1)}


class Measurements:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.recall = Timings(
            "meno_recall_seconds", "From a chat's question to its ranked memories", registry
        )
        self.first_token = Timings(
            "meno_first_token_seconds", "From asking the model to the reply's first text", registry
        )
        self.reply = Timings("meno_reply_seconds", "From asking the model to the end of the reply", registry)
        self.requests = Counter("meno_requests", "HTTP requests", ["route", "status"], registry=registry)
        self._recalls = Counter("meno_recalls", "Recalls for a chat", ["hit"], registry=registry)
        self._errors = Counter(
            "meno_model_errors", "Replies that the model failed", ["kind"], registry=registry
        )
        self._tokens = Counter("meno_model_tokens", "Tokens read and written", ["part"], registry=registry)
        self._cache_tokens = Counter(
            "meno_model_cache_tokens",
            "Prompt tokens that the provider read from its cache, or wrote to it",
            ["part"],
            registry=registry,
        )
        self._reflections = Counter(
            "meno_reflections", "Model calls for reflection", ["result"], registry=registry
        )
        self._reflection_tokens = Counter(
            "meno_reflection_tokens", "Reflection's part of the model's tokens", ["part"], registry=registry
        )
        self._feedback = Counter(
            "meno_card_feedback", "Model calls for feedback on a card", ["result"], registry=registry
        )
        self._lock = Lock()
        self.feedback: Tally[str] = Tally()
        self.reflections: Tally[str] = Tally()
        self.totals: Tally[str] = Tally()
        self.errors: Tally[str] = Tally()
        self.similarity_sum = 0.0
        # Its time, its kind, and what the operator can do about it.
        self.last_error: tuple[datetime, str, str] | None = None

    def recalled(self, seconds: float, similarities: Sequence[float]) -> None:
        self.recall.add(seconds)
        self._recalls.labels(str(bool(similarities)).lower()).inc()
        with self._lock:
            self.totals.update(recalls=1, hits=bool(similarities), memories=len(similarities))
            self.similarity_sum += sum(similarities)

    def replied(self, seconds: float, prompt_tokens: int, reply_tokens: int) -> None:
        self.reply.add(seconds)
        self._spent(prompt_tokens, reply_tokens, replies=1)

    def _spent(self, prompt_tokens: int, reply_tokens: int, **counts: int) -> None:
        self._tokens.labels("prompt").inc(prompt_tokens)
        self._tokens.labels("reply").inc(reply_tokens)
        with self._lock:
            self.totals.update(counts, prompt_tokens=prompt_tokens, reply_tokens=reply_tokens)

    def used_cache(self, read: int | None, written: int | None) -> None:
        """Both are parts of prompt tokens that are counted already."""
        self._cache_tokens.labels("read").inc(read or 0)
        self._cache_tokens.labels("written").inc(written or 0)
        with self._lock:
            self.totals.update(cached_tokens=read or 0, cache_write_tokens=written or 0)

    def reflection_spent(self, prompt_tokens: int, reply_tokens: int) -> None:
        self._reflection_tokens.labels("prompt").inc(prompt_tokens)
        self._reflection_tokens.labels("reply").inc(reply_tokens)
        self._spent(prompt_tokens, reply_tokens, reflection_read=prompt_tokens, reflection_wrote=reply_tokens)

    def reflection_noted(self, count: int) -> None:
        with self._lock:
            self.totals.update(reflection_notes=count)

    def reflected(self, result: ReflectionResult) -> None:
        self._reflections.labels(result).inc()
        with self._lock:
            self.reflections = self.reflections + Tally([result])

    def gave_feedback(self, result: FeedbackResult, prompt_tokens: int = 0, reply_tokens: int = 0) -> None:
        self._feedback.labels(result).inc()
        self._spent(prompt_tokens, reply_tokens, feedback_read=prompt_tokens, feedback_wrote=reply_tokens)
        with self._lock:
            self.feedback = self.feedback + Tally([result])

    def model_failed(self, kind: str, cause: str = "") -> None:
        if cause:
            self.last_error = (now(), kind, cause)
        self._errors.labels(kind).inc()
        with self._lock:
            self.errors = self.errors + Tally([kind])
