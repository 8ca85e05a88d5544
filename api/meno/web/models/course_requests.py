"""What the routes of courses and their rosters accept."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from meno.core import fields
from meno.core.fields import Cleaned, Lowered, NotBlank, length, plain_line
from meno.courses.enrolment import MAX_NAME_CHARS, MAX_TITLE_CHARS
from meno.ledger.queries.courses import Role
from meno.web.models.requests import MAX_AVOIDED, MAX_AVOIDED_CHARS, RequestModel

MAX_INSTRUCTIONS_CHARS = 10_000
MAX_DAILY_QUESTIONS = 10_000
# Room for an invitation that is pasted whole.
_MAX_CODE_CHARS = 1000
# The settings that can be switched off. For these, null does that, and so does what an emptied form field sends.
_CLEARABLE = ("language", "daily_questions")


def _distinct(entries: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, entries)))


def _plain_lines(text: str) -> str:
    return "\n".join(text.removeprefix("\ufeff").splitlines()).strip()


def _visible(value: object) -> object:
    return plain_line(value) if isinstance(value, str) else value


Title = Annotated[str, length(MAX_TITLE_CHARS, 1), BeforeValidator(_visible), NotBlank]
RosterName = Annotated[str, length(MAX_NAME_CHARS), BeforeValidator(_visible)]
Instructions = Annotated[str, length(MAX_INSTRUCTIONS_CHARS), Cleaned, AfterValidator(_plain_lines)]
Construct = Annotated[str, length(MAX_AVOIDED_CHARS), BeforeValidator(_visible)]
Avoided = Annotated[list[Construct], Field(max_length=MAX_AVOIDED), AfterValidator(_distinct)]


class _Settings(RequestModel):
    instructions: Instructions | None = Field(None, description="For the tutor, in this course.")
    avoid: Avoided | None = Field(None, description="Constructs that have not been taught yet.")
    strict_only: StrictBool | None = None
    guests: StrictBool | None = Field(None, description="Whether guests may join. Those who have, stay.")
    language: fields.Language | None = Field(
        None, description="What its conversations begin in. Null leaves it to the learner."
    )
    daily_questions: int | None = Field(
        None,
        ge=0,
        le=MAX_DAILY_QUESTIONS,
        strict=True,
        description="For each learner. Null or 0 is no limit.",
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        cleared = {name: None for name in _CLEARABLE if name in data and data[name] in (None, "")}
        return {name: value for name, value in data.items() if value is not None} | cleared

    def settings(self, *besides: str) -> dict[str, object]:
        """Those that were sent."""
        sent = self.model_dump(include={*_Settings.model_fields, *besides}, exclude_unset=True)
        return sent | {"daily_questions": None} if self.daily_questions == 0 else sent


class NewCourseBody(_Settings):
    title: Title


class CourseChangeBody(_Settings):
    title: Title | None = None
    archived: StrictBool | None = None


class CodeBody(RequestModel):
    code: Annotated[str, length(_MAX_CODE_CHARS, 1), Cleaned, NotBlank] = Field(
        description="In any letter case and spacing, or the whole join link."
    )


class JoinBody(CodeBody):
    name: RosterName | None = Field(
        None, description="For the roster. By default the account's name, or “Guest” with four characters."
    )


class RosterNameBody(RequestModel):
    name: Annotated[RosterName, NotBlank]


class RoleBody(RequestModel):
    role: Annotated[Role, Lowered]
