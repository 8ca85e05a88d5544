"""What the routes of courses and their rosters answer."""

from datetime import datetime

from pydantic import BaseModel, Field

from meno.ledger.queries.courses import Role


class JoinedCourse(BaseModel):
    id: str
    title: str
    role: Role
    name: str = Field(description="The sender's own, on the roster.")
    instructors: list[str]
    learners: int
    language: str | None
    avoid: list[str]
    strict_only: bool
    guests: bool
    daily_questions: int | None
    questions_left: int | None = Field(description="The sender's, today. Null if there is no budget.")
    renews_at: datetime = Field(description="When the day's budget starts again.")
    created_at: datetime
    archived_at: datetime | None


class TaughtCourse(JoinedCourse):
    join_code: str
    instructions: str


AnyCourse = TaughtCourse | JoinedCourse


class CourseList(BaseModel):
    courses: list[AnyCourse]
    may_create: bool


class CoursePreview(BaseModel):
    code: str = Field(description="The one that was sent, as the instructor sees it.")
    title: str
    instructors: list[str]
    language: str | None
    strict_only: bool
    daily_questions: int | None
    guests: bool = Field(description="Whether both the course and the server take guests.")
    archived: bool
    removed: bool = Field(description="An instructor has removed the sender.")
    role: Role | None = Field(description="The sender's, if they are in it already.")
    id: str | None = Field(description="Only for a member.")


class RosterEntry(BaseModel):
    id: str = Field(description="Stands for the person in this course only.")
    name: str
    role: Role
    guest: bool
    joined_at: datetime
    you: bool


class RemovedEntry(BaseModel):
    id: str
    name: str


class People(BaseModel):
    members: list[RosterEntry]
    removed: list[RemovedEntry]
