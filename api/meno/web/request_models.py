"""What each route accepts. Unknown fields are ignored, and null means absent."""

from datetime import UTC, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from meno import fields
from meno.ledger.paging import CURSOR_PATTERN

MAX_RESULTS = 100

RequestId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:-]{1,64}$")]
Cursor = Annotated[str, StringConstraints(pattern=CURSOR_PATTERN)]


class RequestModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Zoned(RequestModel):
    timezone: Annotated[str, fields.length(64), fields.Cleaned] | None = Field(
        None, description="An IANA name, which decides when 'yesterday' was. Unknown names mean UTC."
    )

    @property
    def zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else UTC
        except (LookupError, ValueError, OSError):
            return UTC


class ChatBody(Zoned):
    message: fields.MessageText
    agent_type: fields.AgentTypeName | None = None
    language: fields.Language | None = None
    difficulty: fields.DifficultyName | None = None
    conversation_id: fields.Id | None = None
    request_id: RequestId | None = Field(
        None, description="Send it again with a retry, and nothing is stored twice."
    )


class StopBody(RequestModel):
    request_id: RequestId


class TranscriptArguments(RequestModel):
    before: Cursor | None = None


class SearchBody(Zoned):
    query: fields.MessageText
    limit: Annotated[int, Field(ge=1, le=MAX_RESULTS, strict=True)] | None = None
    agent_type: fields.AgentTypeName | None = None
    language: fields.Language | None = None
    min_similarity: Annotated[float, Field(ge=-1, le=1, strict=True)] | None = None
