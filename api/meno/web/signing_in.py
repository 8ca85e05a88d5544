"""Hands a browser its session, however the learner signed in."""

from flask import Response, request

from meno.accounts.sessions import Session
from meno.web.context import bearer_token, known_credential, service
from meno.web.cookies import SESSION, WAITING_GUEST, with_cookie


def sending_guest() -> str | None:
    who = known_credential()
    return who.learner_id if who and who.name is None else None


def with_session(response: Response, session: Session, *, guest_stays: bool) -> Response:
    """The browser keeps a waiting guest's cookie only if that guest waits for this account."""
    guests, waiting = service().waiting_guests, request.cookies.get(WAITING_GUEST)
    if guest_stays and not bearer_token():
        guests.leave(waiting := request.cookies[SESSION], session.learner_id)
    with_cookie(response, session.token)
    if not waiting:
        return response
    return with_cookie(
        response, waiting if guests.waits_for(waiting, session.learner_id) else None, WAITING_GUEST
    )
