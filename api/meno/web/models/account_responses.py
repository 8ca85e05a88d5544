"""What the routes for guests and accounts answer."""

from datetime import datetime

from pydantic import BaseModel, Field

from meno.accounts.waiting import WaitingGuest
from meno.ledger.queries.credentials import Scope


class Access(BaseModel):
    guests: bool
    access_code: bool
    strict_only: bool


class Me(BaseModel):
    learner_id: str
    name: str | None
    has_history: bool = Field(description="Whether there is anything to merge, a place in a course included.")
    courses: int = Field(description="How many courses they are in, in either role.")
    may_create_courses: bool


class Retention(BaseModel):
    days: int | None
    operator_days: int | None


class Use(BaseModel):
    used: int
    limit: int | None


class QuotaUse(BaseModel):
    storage: Use = Field(description="In bytes.")
    embedding: Use = Field(description="Passages embedded on this UTC day, apart from imports.")
    import_embedding: Use = Field(description="Passages embedded for imports on this UTC day.")


class NewSession(BaseModel):
    learner_id: str
    token: str


class RecoveryCode(BaseModel):
    recovery_code: str = Field(description="Shown only now.")


class Merged(BaseModel):
    merged: int = Field(description="How many exchanges the account gained.")


class NewLogin(NewSession, RecoveryCode):
    pass


class SignedIn(NewSession, Merged):
    pass


class Token(BaseModel):
    id: str
    label: str
    scopes: list[Scope]
    created_at: datetime


class NewToken(Token):
    token: str = Field(description="Shown only now.")


class Tokens(BaseModel):
    tokens: list[Token]


class WaitingGuests(BaseModel):
    guests: list[WaitingGuest]
