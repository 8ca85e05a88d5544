"""What the account routes accept."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StrictBool

from meno.core.fields import Cleaned, Lowered, Printable, length, one_line
from meno.ledger.queries.credentials import EVERY_RIGHT, Scope
from meno.web.models.requests import RequestModel

Name = Annotated[str, length(60, 1), BeforeValidator(one_line), Printable]
Secret = Annotated[str, length(256), Cleaned]
NewPassword = Annotated[str, length(256, 8), Cleaned]


class AccessBody(RequestModel):
    access_code: Secret | None = None


class SignUpBody(AccessBody):
    name: Name
    password: NewPassword
    keep_history: StrictBool = Field(
        True, description="The guest who sends this becomes the account. With false, it starts empty."
    )


class SignInBody(RequestModel):
    name: Name
    password: Secret
    merge: StrictBool = Field(
        False, description="Move the history of the guest who sends this into the account."
    )


class RecoverBody(RequestModel):
    name: Name
    recovery_code: Secret
    password: NewPassword


class PasswordBody(RequestModel):
    current_password: Secret
    password: NewPassword


class RecoveryCodeBody(RequestModel):
    current_password: Secret


class SignOutBody(RequestModel):
    everywhere: StrictBool = False


class TokenBody(RequestModel):
    label: Name
    scopes: tuple[Annotated[Scope, Lowered], ...] = Field(
        EVERY_RIGHT, min_length=1, max_length=10, description="What it may do. Each scope includes `read`."
    )
