"""What an imported file may hold."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field, create_model, field_validator

from meno.core import fields
from meno.core.fields import Lowered
from meno.core.records import MAX_RECORDS, Record, Sentence
from meno.core.runs import Checks, Run
from meno.core.vocabulary import (
    DEFAULT_AGENT_TYPE,
    DEFAULT_DIFFICULTY,
    DEFAULT_LANGUAGE,
    Kind,
    Mood,
)
from meno.ledger.learner_data import DECLARED
from meno.transfer.exporting import VERSION


class SourceRecord(Record):
    id: fields.Id
    similarity: float
    score: float
    reasons: Annotated[tuple[Sentence, ...], Field(max_length=10)] = ()


class ExchangeRecord(Record):
    id: fields.Id | None = None
    question: fields.MessageText
    answer: fields.AnswerText
    agent_type: fields.AgentTypeName = DEFAULT_AGENT_TYPE
    language: fields.Language = DEFAULT_LANGUAGE
    difficulty: fields.DifficultyName = DEFAULT_DIFFICULTY
    created_at: fields.Moment | None = None
    conversation_id: fields.Id | None = None
    stopped: bool = False
    # Any of these that is absent is read from the text, as for a new exchange.
    kind: Annotated[Kind, Lowered] | None = None
    mood: Annotated[Mood, Lowered] | None = None
    importance: float | None = Field(None, ge=0, le=10)
    tags: fields.Tags | None = None
    topics: fields.Tags | None = None
    pinned: bool = False
    helpful: bool | None = None
    problem_id: fields.Id | None = None
    hint_level: int = Field(0, ge=0, le=4)
    recall_count: int = Field(0, ge=0, le=10**9)
    last_recalled_at: fields.Moment | None = None
    sources: Annotated[tuple[SourceRecord, ...], Field(max_length=50)] = ()
    notices: Annotated[tuple[Sentence, ...], Field(max_length=20)] = ()
    run: Run | None = None
    checks: Checks = ()


if TYPE_CHECKING:
    _Declared = Record
else:
    _Declared = create_model(
        "_Declared",
        __base__=Record,
        **{
            data.name: (list[data.record], Field([], max_length=data.most, fail_fast=True))
            for data in DECLARED
        },
    )


class ImportFile(_Declared):
    version: int = VERSION
    retention_days: fields.Days | None = None
    exchanges: list[ExchangeRecord] = Field(max_length=MAX_RECORDS, fail_fast=True)

    @field_validator("version")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"this file is from a newer Meno; this server reads up to version {VERSION}")
        return version
