"""What an imported file may hold."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from meno.core import fields
from meno.core.errors import InvalidError
from meno.core.fields import Cleaned, Lowered, length
from meno.core.vocabulary import (
    DEFAULT_AGENT_TYPE,
    DEFAULT_DIFFICULTY,
    DEFAULT_LANGUAGE,
    MAX_NOTES,
    MAX_REVIEWS,
    Kind,
    Mood,
    Rating,
)
from meno.transfer.exporting import VERSION

MAX_RECORDS = 200_000
Sentence = Annotated[str, length(500), Cleaned]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, data: Any) -> Any:
        """Field names in any letter case; an optional field that is null or blank counts as absent."""
        if not isinstance(data, dict):
            return data
        named = {name.replace("_", ""): name for name in cls.model_fields}
        tidy = {}
        for given, value in data.items():
            name = named.get("".join(filter(str.isalnum, given.lower())))
            blank = value is None or (isinstance(value, str) and not value.strip())
            if name and (cls.model_fields[name].is_required() or not blank):
                tidy[name] = value
        return tidy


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


class ConversationRecord(Record):
    id: fields.Id
    title: Sentence
    agent_type: fields.AgentTypeName = DEFAULT_AGENT_TYPE
    language: fields.Language = DEFAULT_LANGUAGE
    difficulty: fields.DifficultyName = DEFAULT_DIFFICULTY
    created_at: fields.Moment
    updated_at: fields.Moment


class NoteRecord(Record):
    id: fields.Id | None = None
    text: fields.NoteText
    source_id: fields.Id | None = None
    created_at: fields.Moment | None = None


class ReviewRecord(Record):
    reviewed_at: fields.Moment
    rating: Annotated[Rating, Lowered]
    answer: fields.ReviewAnswer = ""


class CardRecord(Record):
    id: fields.Id
    front: fields.MessageText | None = None
    back: fields.MessageText | None = None
    dropped: bool = False
    due: fields.Moment | None = None
    reviews: Annotated[tuple[ReviewRecord, ...], Field(max_length=MAX_REVIEWS)] = ()


class ImportFile(Record):
    version: int = VERSION
    retention_days: fields.Days | None = None
    exchanges: list[ExchangeRecord] = Field(max_length=MAX_RECORDS, fail_fast=True)
    conversations: list[ConversationRecord] = Field([], max_length=MAX_RECORDS, fail_fast=True)
    cards: list[CardRecord] = Field([], max_length=MAX_RECORDS, fail_fast=True)
    notes: list[NoteRecord] = Field([], max_length=MAX_NOTES, fail_fast=True)

    @field_validator("version")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"this file is from a newer Meno; this server reads up to version {VERSION}")
        return version

    @model_validator(mode="after")
    def _ids_name_one_exchange(self) -> Self:
        first: dict[str, tuple[str, str]] = {}
        for position, record in enumerate(self.exchanges):
            text = (record.question, record.answer)
            if record.id and first.setdefault(record.id, text) != text:
                raise InvalidError(
                    f"exchanges[{position}].id", "an earlier record has this id and other text"
                )
        return self
