"""What each route accepts. Unknown fields are ignored, and null means absent."""

import re
from dataclasses import fields as fields_of
from datetime import UTC, tzinfo
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from meno.core import fields
from meno.core.fields import Lowered
from meno.core.runs import Checks, FailedFix, Run
from meno.core.vocabulary import MAX_ID_CHARS, MAX_INCOGNITO_TURNS, MAX_MESSAGE_CHARS, Kind, Mood, Outcome
from meno.ledger.learner_data.pictures import PictureRecords
from meno.ledger.queries.filters import Filter, Tier
from meno.ledger.queries.paging import CURSOR_PATTERN
from meno.memory.forgetting import OLD_AFTER_DAYS, UNIMPORTANT_BELOW

MAX_RESULTS = 100
# A course's avoid-list: its entries, and the length of one.
MAX_AVOIDED, MAX_AVOIDED_CHARS = 100, 200


def _end_of_day(value: object) -> object:
    is_day = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return f"{value}T23:59:59.999999" if is_day else value


RequestId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:-]{1,64}$")]
ExerciseId = Annotated[str, fields.length(2 * MAX_ID_CHARS, 1), fields.Printable]
Cursor = Annotated[str, StringConstraints(pattern=CURSOR_PATTERN)]


class RequestModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return (
            {name: value for name, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class Zoned(RequestModel):
    timezone: Annotated[str, fields.length(64), fields.Cleaned] | None = Field(
        None, description="An IANA name, which decides when 'yesterday' was. Unknown names mean UTC."
    )

    @property
    def zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else UTC
        except (LookupError, ValueError, OSError, TypeError, ImportError):
            return UTC


class PastTurn(RequestModel):
    question: fields.MessageText
    answer: fields.AnswerText


class ChatBody(Zoned):
    message: fields.MessageText
    agent_type: fields.AgentTypeName | None = None
    language: fields.Language | None = None
    difficulty: fields.DifficultyName | None = None
    conversation_id: fields.Id | None = None
    course_id: fields.Id | None = Field(
        None, description="Starts the conversation in this course. It then stays there."
    )
    request_id: RequestId | None = Field(
        None, description="Send it again with a retry, and nothing is stored twice."
    )
    replaces: fields.Id | None = Field(
        None, description="An exchange to regenerate or, with other words, to edit."
    )
    incognito: StrictBool = Field(False, description="Recall nothing and store nothing.")
    history: list[PastTurn] = Field(
        [], max_length=MAX_INCOGNITO_TURNS, description="An incognito conversation so far."
    )
    pictures: PictureRecords = Field(
        (), description="Those that the message or `history` names, as /api/attachments gave them."
    )
    run: Run | None = Field(None, description="What happened when the message's code was run.")
    failed_fix: FailedFix | None = Field(None, description="Asks the normal tutor for a second try.")
    exercise_id: ExerciseId | None = Field(
        None, description="Asks the strict tutor for help with it. A stored conversation then stays about it."
    )


class AttachmentArguments(RequestModel):
    name: Annotated[str, fields.length(1000)] = "file"
    room: int = Field(
        MAX_MESSAGE_CHARS, ge=0, le=MAX_MESSAGE_CHARS, description="How many characters it may take."
    )
    first: int = Field(1, ge=1, description="The first page, slide, cell or line to take.")
    last: int | None = Field(None, ge=1)


class ProgramBody(RequestModel):
    """As the message will be sent, or was."""

    message: fields.MessageText
    language: fields.Language | None = None
    conversation_id: fields.Id | None = None
    replaces: fields.Id | None = None
    history: list[PastTurn] = Field([], max_length=MAX_INCOGNITO_TURNS)
    exercise_id: ExerciseId | None = None


class AvoidBody(RequestModel):
    avoid: list[Annotated[str, fields.length(MAX_AVOIDED_CHARS), fields.Cleaned]] = Field(
        max_length=MAX_AVOIDED
    )
    language: fields.Language | None = Field(None, description="By default, Python, JavaScript or Java.")


class OfferBody(RequestModel):
    language: fields.Language | None = None


class TriedReplyBody(PastTurn):
    run: Run | None = Field(None, description="Of the question's code.")
    checks: Checks = ()


class RunsBody(RequestModel):
    run: Run | None = Field(None, description="If it ended too late to go with the message.")
    checks: Checks = ()


class LanguageBody(RequestModel):
    message: fields.MessageText
    language: fields.Language | None = None
    conversation_id: fields.Id | None = None


class StopBody(RequestModel):
    request_id: RequestId


class TranscriptArguments(RequestModel):
    before: Cursor | None = None


class Filtered(RequestModel):
    agent_type: fields.AgentTypeName | None = None
    language: fields.Language | None = None
    difficulty: fields.DifficultyName | None = None
    kind: Annotated[Kind, Lowered] | None = None
    mood: Annotated[Mood, Lowered] | None = None
    tier: Annotated[Tier, Lowered] | None = None
    tag: fields.Tag | None = None
    topic: fields.Tag | None = None
    pinned: bool | None = None
    conversation_id: fields.Id | None = None
    request_id: RequestId | None = Field(None, description="Finds what a chat request stored, if anything.")
    since: fields.Moment | None = None
    until: Annotated[fields.Moment, BeforeValidator(_end_of_day)] | None = Field(
        None, description="Inclusive. A date without a time covers that whole day, in UTC."
    )
    min_importance: float | None = Field(None, ge=0, le=10)

    @property
    def filter(self) -> Filter:
        return Filter(**{field.name: getattr(self, field.name) for field in fields_of(Filter)})


class SearchBody(Filtered, Zoned):
    query: fields.MessageText
    limit: int = Field(5, ge=1, le=MAX_RESULTS, strict=True)
    min_similarity: float | None = Field(None, ge=-1, le=1, strict=True)
    floor: StrictBool = Field(False, description="Apply chat's relevance floor.")
    distinct: StrictBool = Field(True, description="Give near-duplicates one slot.")


class RecentArguments(Filtered):
    limit: int = Field(20, ge=1, le=MAX_RESULTS)
    cursor: Cursor | None = Field(None, description="The `next` of the page before.")


class EditBody(RequestModel):
    question: fields.MessageText | None = None
    answer: fields.AnswerText | None = None
    pinned: StrictBool | None = None
    tags: fields.Tags | None = None
    importance: fields.Importance | None = None


class ForgetBody(RequestModel):
    preview: StrictBool = True
    older_than_days: fields.Days = OLD_AFTER_DAYS
    importance_below: fields.Importance = UNIMPORTANT_BELOW
    any_importance: StrictBool = Field(
        False, description="Forget all but the pinned, as a retention period would."
    )


class RetentionBody(BaseModel):
    days: fields.Days | None = Field(description="Forget unpinned memories after this long. Null keeps them.")


class NoteBody(RequestModel):
    text: fields.NoteText


class SavedMessageBody(RequestModel):
    part: Literal["question", "answer"] = "question"


class FeedbackBody(BaseModel):
    helpful: StrictBool | None = Field(description="Null takes the verdict back.")


class ConversationsArguments(RequestModel):
    q: Annotated[str, fields.length(500), BeforeValidator(fields.one_line)] | None = None
    limit: int = Field(40, ge=1, le=MAX_RESULTS)
    cursor: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,18}_[^\x00]{1,128}$")] | None = None


class ProblemsArguments(ConversationsArguments, Filtered):
    outcome: Annotated[Outcome, Lowered] | None = None
    concept: fields.Tag | None = None


class BriefArguments(Zoned):
    language: fields.Language | None = Field(None, description="By default, the one last used.")


class RenameBody(RequestModel):
    title: Annotated[str, fields.length(200, 1), BeforeValidator(fields.one_line)]


class ExportArguments(RequestModel):
    format: Annotated[Literal["json", "markdown"], Lowered] = "json"


class ImportArguments(RequestModel):
    retention: Annotated[Literal["apply", "skip"], Lowered] = Field(
        "apply",
        description="Whether the file's retention period is switched on for a learner with no history.",
    )
