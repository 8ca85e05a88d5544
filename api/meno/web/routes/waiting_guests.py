"""Guest history that an account left unmerged."""

from flask import Blueprint, Response, jsonify, request

from meno.transfer.merging import merge
from meno.web.context import account_name, bearer_token, known_credential, learner, returns, service
from meno.web.cookies import WAITING_GUEST
from meno.web.models.account_responses import Merged, WaitingGuests
from meno.web.routes.me import erase_learner

blueprint = Blueprint("waiting_guests", __name__, url_prefix="/api/account/guests")


def merge_within_quota(guest: str, account: str) -> int:
    service().learner_quotas.admit_guest(account, guest)
    return merge(service().memory.store, guest, account)


@blueprint.before_app_request
def claim_unrecorded_guest() -> None:
    """An earlier version set the waiting guest's cookie without recording whom the guest waits for.

    Every sign-in now removes such a cookie, so one beside an account's session is that account's.
    """
    token = request.cookies.get(WAITING_GUEST)
    if not token or bearer_token() or request.blueprint not in ("account", "me", blueprint.name):
        return
    if (who := known_credential()) and who.name is not None:
        service().waiting_guests.claim(token, who.learner_id)


@blueprint.get("")
@returns(WaitingGuests)
def listing() -> Response:
    """The guest histories that wait for this account, newest first."""
    account_name()
    guests = service().waiting_guests.with_history(learner())
    return jsonify(guests=[vars(guest) | {"created_at": guest.created_at.isoformat()} for guest in guests])


@blueprint.post("/<guest_id>/merge")
@returns(Merged)
def merge_guest(guest_id: str) -> Response:
    """Move a waiting guest's history into the account."""
    account_name()
    service().waiting_guests.require(learner(), guest_id)
    return jsonify(merged=merge_within_quota(guest_id, learner()))


@blueprint.delete("/<guest_id>")
@returns(None, 204)
def erase_guest(guest_id: str) -> Response:
    """Erase a waiting guest and everything of theirs."""
    account_name()
    service().waiting_guests.require(learner(), guest_id)
    erase_learner(guest_id)
    return Response(status=204)
