"""Accounts: signing up, in and out, passwords and API tokens."""

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel, Field

from meno.accounts.sessions import Session
from meno.core.errors import ConflictError, NotFoundError, QuotaError
from meno.ledger.queries.credentials import Credential, Login
from meno.memory.documents import Document
from meno.web.context import (
    accepts,
    account_name,
    credential,
    learner,
    open_to_all,
    returns,
    service,
)
from meno.web.cookies import WAITING_GUEST, with_cookie
from meno.web.limits import forget_guesses, throttled
from meno.web.models.account_requests import (
    PasswordBody,
    RecoverBody,
    RecoveryCodeBody,
    SignInBody,
    SignOutBody,
    SignUpBody,
    TokenBody,
)
from meno.web.models.account_responses import NewLogin, NewSession, NewToken, RecoveryCode, SignedIn, Tokens
from meno.web.routes.me import require_access_code
from meno.web.routes.waiting_guests import merge_within_quota
from meno.web.signing_in import sending_guest, with_session

blueprint = Blueprint("account", __name__, url_prefix="/api/account")


class Account(BaseModel):
    name: str
    has_password: bool = Field(description="False for an account that signs in through its school.")


@blueprint.app_template_global()
def school_name() -> str | None:
    """For the sign-in page's button, if there is a provider."""
    return service().settings.oidc_name if service().settings.oidc_issuer else None


def _signed_in(session: Session, *, guest_stays: bool = False, **more: object) -> Response:
    return with_session(jsonify(**vars(session), **more), session, guest_stays=guest_stays)


@blueprint.get("")
@returns(Account)
def account() -> Response:
    """The account's name, and whether it has a password."""
    login = service().logins.find(name := account_name())
    return jsonify(name=name, has_password=bool(login and login.password_hash))


@blueprint.post("")
@open_to_all
@accepts(SignUpBody)
@returns(NewLogin, 201)
def sign_up(given: SignUpBody) -> tuple[Response, int]:
    """Create an account, by default with the sender's guest history. The recovery code is shown only now."""
    guest = sending_guest()
    kept = guest if given.keep_history else None
    # One admission is good for one learner, and a guest who stays apart has used theirs.
    if kept is None:
        require_access_code(given.access_code)
    session, code = service().logins.create(kept, given.name, given.password)
    if kept:
        # The guest's token was never protected by a password.
        service().sessions.revoke(kept, credential().id)
    return _signed_in(session, guest_stays=guest != kept, recovery_code=code), 201


@blueprint.post("/sign-in")
@open_to_all
@accepts(SignInBody)
@returns(SignedIn)
def sign_in(given: SignInBody) -> Response:
    """Start a session, and merge the sender's guest history if asked."""
    with throttled(given.name):
        session = service().logins.sign_in(given.name, given.password)
    guest = sending_guest()
    try:
        merged = merge_within_quota(guest, session.learner_id) if guest and given.merge else 0
    except (ConflictError, NotFoundError, QuotaError):
        # Nobody gets this session, and it would count toward the limit that ends the oldest.
        service().sessions.end(session)
        raise
    return _signed_in(session, guest_stays=bool(guest) and not given.merge, merged=merged)


@blueprint.post("/recover")
@open_to_all
@accepts(RecoverBody)
@returns(NewLogin)
def recover(given: RecoverBody) -> Response:
    """Set a new password with the recovery code. Every session and token ends, and there is a new code."""
    guest = sending_guest()
    with throttled(given.name, "recovery-code"):
        session, code = service().logins.recover(given.name, given.recovery_code, given.password)
    forget_guesses(given.name, "password")
    return _signed_in(session, guest_stays=bool(guest), recovery_code=code)


def _confirmed(password: str) -> Login:
    with throttled(name := account_name()):
        return service().logins.confirm(name, password)


@blueprint.post("/password")
@accepts(PasswordBody)
@returns(NewSession)
def change_password(given: PasswordBody) -> Response:
    """Change the password. Every other session ends."""
    return _signed_in(service().logins.change_password(_confirmed(given.current_password), given.password))


@blueprint.post("/recovery-code")
@accepts(RecoveryCodeBody)
@returns(RecoveryCode)
def renew_recovery_code(given: RecoveryCodeBody) -> Response:
    """Replace the recovery code. The new one is shown only now."""
    return jsonify(recovery_code=service().logins.renew_recovery_code(_confirmed(given.current_password)))


@blueprint.post("/sign-out")
@accepts(SignOutBody, optional=True)
@returns(None, 204)
def sign_out(given: SignOutBody) -> Response:
    """End this session, or all of them. A guest whom this account left on this browser comes back."""
    account_name()
    guests, waiting = service().waiting_guests, request.cookies.get(WAITING_GUEST)
    if given.everywhere:
        service().sessions.sign_out_everywhere(learner())
    else:
        service().sessions.revoke(learner(), credential().id)
    returning = waiting if waiting and guests.waits_for(waiting, learner()) else None
    if returning:
        guests.release(returning)
    return with_cookie(with_cookie(Response(status=204), returning), None, WAITING_GUEST)


def _token_document(token: Credential) -> Document:
    return {
        "id": token.id,
        "label": token.label,
        "scopes": token.scopes,
        "created_at": token.created_at.isoformat(),
    }


@blueprint.get("/tokens")
@returns(Tokens)
def tokens() -> Response:
    """The account's API tokens, without their secrets."""
    return jsonify(tokens=[_token_document(token) for token in service().sessions.tokens(learner())])


@blueprint.post("/tokens")
@accepts(TokenBody)
@returns(NewToken, 201)
def new_token(given: TokenBody) -> tuple[Response, int]:
    """Make an API token. It is shown only now."""
    account_name()
    made, token = service().sessions.new_token(learner(), given.label, given.scopes)
    return jsonify(_token_document(made) | {"token": token}), 201


@blueprint.delete("/tokens/<id:token_id>")
@returns(None, 204)
def revoke_token(token_id: str) -> Response:
    """Revoke an API token."""
    service().sessions.revoke(learner(), token_id)
    return Response(status=204)
