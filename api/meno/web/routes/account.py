"""Accounts: signing up, in and out, passwords and API tokens."""

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import Forbidden

from meno.accounts.sessions import Session
from meno.ledger.queries.credentials import Credential
from meno.memory.documents import Document
from meno.transfer.merging import merge
from meno.web.context import accepts, credential, known_credential, learner, open_to_all, service
from meno.web.cookies import SESSION, WAITING_GUEST, with_cookie
from meno.web.limits import throttled
from meno.web.models.account_requests import (
    PasswordBody,
    RecoverBody,
    SignInBody,
    SignOutBody,
    SignUpBody,
    TokenBody,
)
from meno.web.routes.me import require_access_code

blueprint = Blueprint("account", __name__, url_prefix="/api/account")


def _account_name() -> str:
    """A leaked API token must not be able to make more, or to take the account over."""
    who = credential()
    if who.name is None or who.kind != "session":
        raise Forbidden("This needs an account, signed in with its password.")
    return who.name


def _guest() -> str | None:
    who = known_credential()
    return who.learner_id if who and who.name is None else None


def _signed_in(session: Session, *, guest_stays: bool = False, **more: object) -> Response:
    response = with_cookie(jsonify(**vars(session), **more), session.token)
    return with_cookie(response, request.cookies.get(SESSION), WAITING_GUEST) if guest_stays else response


@blueprint.post("")
@open_to_all
@accepts(SignUpBody)
def sign_up(given: SignUpBody) -> tuple[Response, int]:
    """Create an account. A guest who sends this keeps everything. The recovery code is shown only now."""
    if (guest := _guest()) is None:
        require_access_code(given.access_code)
    session, code = service().logins.create(guest, given.name, given.password)
    if guest:
        # The guest's token was never protected by a password.
        service().sessions.revoke(guest, credential().id)
    return _signed_in(session, recovery_code=code), 201


@blueprint.post("/sign-in")
@open_to_all
@accepts(SignInBody)
def sign_in(given: SignInBody) -> Response:
    """Start a session, and merge the sender's guest history if asked."""
    with throttled(given.name):
        session = service().logins.sign_in(given.name, given.password)
    guest = _guest()
    merged = merge(service().memory.store, guest, session.learner_id) if guest and given.merge else 0
    return _signed_in(session, guest_stays=bool(guest) and not given.merge, merged=merged)


@blueprint.post("/recover")
@open_to_all
@accepts(RecoverBody)
def recover(given: RecoverBody) -> Response:
    """Set a new password with the recovery code. Every session and token ends, and there is a new code."""
    with throttled(given.name):
        session, code = service().logins.recover(given.name, given.recovery_code, given.password)
    return _signed_in(session, guest_stays=bool(_guest()), recovery_code=code)


@blueprint.post("/password")
@accepts(PasswordBody)
def change_password(given: PasswordBody) -> Response:
    """Change the password. Every other session ends."""
    with throttled(name := _account_name()):
        login = service().logins.confirm(name, given.current_password)
    return _signed_in(service().logins.change_password(login, given.password))


@blueprint.post("/sign-out")
@accepts(SignOutBody, optional=True)
def sign_out(given: SignOutBody) -> Response:
    """End this session, or all of them. A guest who was on this browser before comes back."""
    _account_name()
    if given.everywhere:
        service().sessions.sign_out_everywhere(learner())
    else:
        service().sessions.revoke(learner(), credential().id)
    response = with_cookie(Response(status=204), request.cookies.get(WAITING_GUEST))
    return with_cookie(response, None, WAITING_GUEST)


def _token_document(token: Credential) -> Document:
    return {"id": token.id, "label": token.label, "created_at": token.created_at.isoformat()}


@blueprint.get("/tokens")
def tokens() -> Response:
    """The account's API tokens, without their secrets."""
    return jsonify(tokens=[_token_document(token) for token in service().sessions.tokens(learner())])


@blueprint.post("/tokens")
@accepts(TokenBody)
def new_token(given: TokenBody) -> tuple[Response, int]:
    """Make an API token. It is shown only now."""
    _account_name()
    made, token = service().sessions.new_token(learner(), given.label)
    return jsonify(_token_document(made) | {"token": token}), 201


@blueprint.delete("/tokens/<id:token_id>")
def revoke_token(token_id: str) -> Response:
    """Revoke an API token."""
    service().sessions.revoke(learner(), token_id)
    return Response(status=204)
