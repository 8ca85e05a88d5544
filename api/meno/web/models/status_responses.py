"""What the routes for operators answer."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel

from meno.indexes.sync.follower import IndexStatus, State
from meno.llm.protocol import ModelStatus


class Health(BaseModel):
    status: Literal["ok"]


@dataclass(frozen=True, kw_only=True)
class ModelDocument(ModelStatus):
    # Whether a model summarises problems in the background.
    reflection: bool


class OpenApiDocument(BaseModel):
    openapi: str
    info: dict[str, str]
    paths: dict[str, Any]
    security: list[dict[str, Any]]
    components: dict[str, Any]


class StoreTotal(BaseModel):
    total_memories: int
    status: Literal["operational", "degraded"]


class PublicStats(BaseModel):
    memory_store: StoreTotal


class StoreStats(StoreTotal):
    learners: int
    by_agent_type: dict[str, int]
    by_language: dict[str, int]
    by_tier: dict[str, int]


class Growth(BaseModel):
    day: date
    exchanges: int


class Latency(BaseModel):
    median: float | None
    p95: float | None


class RecallStats(BaseModel):
    count: int
    hit_rate: float | None
    average_similarity: float | None
    latency_ms: Latency


class ReplyStats(BaseModel):
    count: int
    in_progress: int
    latency_ms: Latency
    first_token_ms: Latency
    today: int
    daily_quota: int | None


class LastModelError(BaseModel):
    kind: str
    cause: str
    age_seconds: int


class ModelStats(BaseModel):
    name: str
    state: str
    errors: int
    errors_by_kind: dict[str, int]
    last_error: LastModelError | None
    prompt_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    reply_tokens: int


class ReflectionStats(BaseModel):
    enabled: bool
    model: str | None
    waiting: int
    calls: int
    calls_by_result: dict[str, int]
    notes: int
    prompt_tokens: int
    reply_tokens: int


class FeedbackStats(BaseModel):
    calls: int
    calls_by_result: dict[str, int]
    prompt_tokens: int
    reply_tokens: int


class IndexStats(BaseModel):
    name: str
    state: State
    backlog: int
    lag_seconds: float
    unverified_partitions: int
    serving: Literal["primary", "mirror", "ledger"]
    mirror: IndexStatus | None


class StorageStats(BaseModel):
    ledger: Literal["sqlite", "postgresql"]
    bytes: int
    free_bytes: int | None


class BackupStats(BaseModel):
    age_seconds: int | None


class FullStats(BaseModel):
    memory_store: StoreStats
    growth: list[Growth]
    recall: RecallStats
    replies: ReplyStats
    model: ModelStats
    reflection: ReflectionStats
    card_feedback: FeedbackStats
    index: IndexStats
    storage: StorageStats
    backup: BackupStats
