"""What every view needs: the service, the learner and the validated input."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

from flask import current_app, g, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import Forbidden, RequestEntityTooLarge, Unauthorized, UnsupportedMediaType

from meno.core.errors import LearnerChangedError
from meno.core.fields import first_fault
from meno.ledger.queries.credentials import Credential
from meno.service import Service
from meno.web.cookies import SESSION
from meno.web.json_values import parse_body
from meno.web.scopes import require_scope

# Where guests are turned off, an earlier guest may still take their data or sign up.
_FOR_FORMER_GUESTS = ("me.me", "me.erase", "transfer.export")
# Room for 50,000 characters of question and 200,000 of answer, however they are escaped.
MAX_BODY_BYTES = 4 << 20
# Names the learner whom a page shows. Tabs share one cookie, which any of them can change.
LEARNER_HEADER = "Meno-Learner"
_VISITOR = "none"

Model = TypeVar("Model", bound=BaseModel)
View = Callable[..., Any]
SameView = TypeVar("SameView", bound=View)


def service() -> Service:
    return cast(Service, current_app.extensions["meno"])


def bearer_token() -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def known_credential() -> Credential | None:
    if "credential" not in g:
        token = bearer_token() or request.cookies.get(SESSION)
        g.credential = service().sessions.identify(token) if token else None
    return cast(Credential | None, g.credential)


def credential() -> Credential:
    """Every way to a learner's id leads through here, so no route can leave a token's scopes unchecked."""
    if found := known_credential():
        require_scope(found, request.endpoint)
        return found
    raise Unauthorized("You are not signed in, or your session has ended.")


def learner() -> str:
    """The only source of a learner's id: never a request field."""
    return credential().learner_id


def account_name() -> str:
    """A leaked API token must not be able to make more, or to take the account over."""
    who = credential()
    if who.name is None or who.kind != "session":
        raise Forbidden("This needs an account that is signed in, not a guest or an API token.")
    return who.name


def is_admin() -> bool:
    expected, given = service().settings.admin_token, bearer_token()
    return bool(
        expected and given and hmac.compare_digest(expected.get_secret_value().encode(), given.encode())
    )


def require_admin() -> None:
    if not is_admin():
        raise Unauthorized("This needs the server's MENO_ADMIN_TOKEN, sent as a bearer token.")


def too_large(most: int) -> RequestEntityTooLarge:
    limit = f"{most >> 20} MiB" if most >= 1 << 20 else f"{most >> 10} KiB"
    return RequestEntityTooLarge(f"body: is larger than the limit of {limit}.")


def raw_body(most: int | None = None) -> bytes:
    """By default, up to the route's limit in `admission.py`."""
    most = most or g.body_bytes
    # One byte more, because a chunked body is cut at the limit without an error.
    request.max_content_length = most + 1
    try:
        data = request.get_data(cache=False)
    except RequestEntityTooLarge:
        raise too_large(most) from None
    if len(data) > most:
        raise too_large(most)
    return data


def json_body(*, optional: bool = False) -> object:
    data = raw_body()
    if optional and not data:
        return {}
    if not request.is_json:
        raise UnsupportedMediaType("body: send it as JSON, with Content-Type: application/json.")
    return parse_body(data)


def validated(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise first_fault(error) from None


def described_by(
    model: type[BaseModel], *, optional: bool = False, query: type[BaseModel] | None = None
) -> Callable[[View], View]:
    """Tells the OpenAPI document what a view reads."""

    def decorate(view: View) -> View:
        view.__dict__.update(request_model=model, body_optional=optional, query_model=query)
        return view

    return decorate


def accepts(model: type[BaseModel], *, optional: bool = False) -> Callable[[View], View]:
    """Hands a view its validated body or, for GET, its query string."""

    def read_input() -> object:
        if request.method in ("GET", "HEAD"):
            return request.args.to_dict()
        return json_body(optional=optional)

    def decorate(view: View) -> View:
        @wraps(view)
        def with_input(**path: str) -> Any:
            return view(validated(model, read_input()), **path)

        return described_by(model, optional=optional)(with_input)

    return decorate


@dataclass(frozen=True)
class Answer:
    """What a view answers when it succeeds."""

    # Of its JSON: a model, a dataclass or a union of them. None if it has no JSON.
    model: Any
    status: int
    # A media type that it can send instead.
    also: str | None


def returns(model: Any, status: int = 200, *, also: str | None = None) -> Callable[[SameView], SameView]:
    """Tells the OpenAPI document what a view answers."""

    def decorate(view: SameView) -> SameView:
        view.__dict__["answer"] = Answer(model, status, also)
        return view

    return decorate


def open_to_all(view: View) -> View:
    view.__dict__["open_to_all"] = True
    return view


def is_open(view: View) -> bool:
    return "open_to_all" in view.__dict__


def require_named_learner() -> None:
    """Refuses a request that names another learner than its credential's. A link names one in its address."""
    named = request.headers.get(LEARNER_HEADER) or request.args.get("for_learner")
    if not named:
        return
    who = known_credential()
    if named != (who.learner_id if who else _VISITOR):
        raise LearnerChangedError(
            "Someone has signed in or out since this page was loaded. Nothing was done."
        )


def require_learner() -> None:
    """A route needs a learner unless it says otherwise, and no stranger's body is ever read."""
    if (
        not request.endpoint
        or request.endpoint == "static"
        or is_open(current_app.view_functions[request.endpoint])
    ):
        return
    if (
        credential().name is None
        and not service().settings.guests
        and request.endpoint not in _FOR_FORMER_GUESTS
    ):
        raise Forbidden("This server no longer has guests. Create an account to keep your history.")


def prefers(mimetype: str) -> bool:
    return request.accept_mimetypes.best_match(["application/json", mimetype]) == mimetype
