"""What the ledger holds, as plain values."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meno.core.runs import Check, Run
from meno.core.vocabulary import AgentType, Difficulty, Kind, Mood, Outcome

Vectors = NDArray[np.float32]

# A word's hash and how much it counts in its exchange.
TERM = np.dtype([("hash", "<u4"), ("weight", "<f2")])


def content_digest(content: bytes) -> str:
    return hashlib.blake2b(content.replace(b"\r\n", b"\n"), digest_size=16).hexdigest()


def opaque(*names: str) -> str:
    """Stands for the names in hex digits only: safe in any query language, and no learner's text."""
    return hashlib.blake2b("\0".join(names).encode(), digest_size=12).hexdigest()


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Source:
    """A memory that a reply drew on. It holds no text, so deleting the memory leaves none behind."""

    id: str
    similarity: float
    score: float
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Exchange:
    id: str
    question: str
    answer: str
    agent_type: AgentType
    language: str
    difficulty: Difficulty
    created_at: datetime
    conversation_id: str | None = None
    request_id: str | None = None
    # Cut off by the learner: still part of its conversation, but never recalled.
    stopped: bool = False
    kind: Kind = "question"
    mood: Mood = "neutral"
    importance: float = 5.0
    pinned: bool = False
    # The learner's verdict on the answer, if they gave one.
    helpful: bool | None = None
    long_term: bool = False
    recall_count: int = 0
    last_recalled_at: datetime | None = None
    # The exchange that opened the problem which this one carries on.
    problem_id: str | None = None
    # The strict tutor's rung on the hint ladder, from 1 to 4.
    hint_level: int = 0
    mistake: str | None = None
    tags: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    notices: tuple[str, ...] = ()
    # What the browser saw when it ran the learner's code, and each code block of the answer.
    run: Run | None = None
    checks: tuple[Check, ...] = ()

    @property
    def problem(self) -> str:
        return self.problem_id or self.id

    @property
    def is_strict(self) -> bool:
        """It is answered with hints: by the strict tutor, or by the normal one where a course calls for that."""
        return self.agent_type == "strict" or self.hint_level > 0

    @property
    def digest(self) -> str:
        return content_digest(
            "\0".join((self.agent_type, self.language, self.question, self.answer)).encode()
        )


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A run of exchanges about one task. Its summary is extracted from them, then overlaid by the last two fields."""

    # That of its first exchange.
    id: str
    # Where it was last worked on.
    conversation_id: str | None
    agent_type: AgentType
    language: str
    created_at: datetime
    updated_at: datetime
    turns: int = 1
    title: str = ""
    task: str = ""
    cause: str = ""
    fix: str = ""
    # The exchange that holds the fix.
    fix_id: str | None = None
    concepts: tuple[str, ...] = ()
    mistake: str | None = None
    outcome: Outcome = "open"
    # It held an error, confusion, frustration or a third hint.
    struggled: bool = False
    # It is part of a longer piece of work.
    project: bool = False
    to_do: tuple[str, ...] = ()
    # What the learner said they had finished, which may be on another problem's list.
    done: tuple[str, ...] = ()
    # Sentences about what lies ahead, which count if it turns out to belong to a project.
    plans: tuple[str, ...] = ()
    # What the learner said in passing: rules, dates, and whatever else left the subject.
    remarks: tuple[str, ...] = ()
    # What a model wrote, with the `sources` that it read.
    reflected: Mapping[str, Any] = field(default_factory=dict)
    # What the learner wrote.
    corrected: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_left_hanging(self) -> bool:
        """A question that the normal tutor answered is open until the learner says otherwise, but needs no more."""
        unfinished = (
            "outcome" in self.corrected or self.agent_type == "strict" or (self.struggled and self.turns > 1)
        )
        return self.outcome == "open" and unfinished

    @classmethod
    def opened_by(cls, first: Exchange) -> "Problem":
        """With no summary yet."""
        place = {name: getattr(first, name) for name in ("id", "conversation_id", "agent_type", "language")}
        return cls(**place, created_at=first.created_at, updated_at=first.created_at)


@dataclass(frozen=True)
class Encoding:
    """An exchange as recall sees it: one vector for each piece, and its keywords."""

    model: str
    vectors: Vectors
    # Where each piece lies in the question, a line break and the answer, as (start, end) rows.
    spans: NDArray[np.int32]
    terms: NDArray[np.void]


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    agent_type: AgentType
    language: str
    difficulty: Difficulty
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Note:
    id: str
    text: str
    source_id: str | None
    created_at: datetime


@dataclass(frozen=True)
class FormerNote:
    """A note that was replaced, corrected or deleted. Only a replaced one keeps its text."""

    id: str
    text: str | None
    source_id: str | None
    created_at: datetime
    ended_at: datetime
    # The note that took its place, which may have ended since.
    successor_id: str | None
    # Where the source's question says it. The length is 0 if that is not known.
    start: int = 0
    length: int = 0

    def gave_way_to(self, note: Note) -> bool:
        """Whether it can be brought back, and was replaced when that note got its present words."""
        return bool(self.text) and self.successor_id == note.id and self.ended_at >= note.created_at


@dataclass(frozen=True)
class IndexRow:
    """One exchange's place in the index."""

    partition: int
    key: int
    salt: str
    vector_count: int

    @property
    def ids(self) -> list[str]:
        return [f"{self.key}-{self.partition}-{self.salt}-{piece}" for piece in range(self.vector_count)]


def key_of(index_id: str) -> int:
    return int(index_id.partition("-")[0])
