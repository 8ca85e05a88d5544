"""School sign-in: LTI 1.3 launches and OpenID Connect. Every answer is for a browser, or for a platform."""

import logging
from urllib.parse import urlencode

from flask import Blueprint, Response, jsonify, make_response, redirect, render_template, request, url_for

from meno.accounts.sessions import Session
from meno.core.errors import NotFoundError, WrongSecretError
from meno.core.fields import plain_line
from meno.school import enrolling, identities, setup, tool
from meno.school.handshake import Handshake, SchoolUnreachableError, SignInError
from meno.school.launches import registration_key
from meno.settings.school import LtiPlatform
from meno.web import handshakes
from meno.web.context import open_to_all, service
from meno.web.protection import from_any_site, page_policy
from meno.web.routes.me import require_access_code
from meno.web.signing_in import sending_guest, with_session

log = logging.getLogger(__name__)

blueprint = Blueprint("school", __name__)

_HINTS = ("login_hint", "lti_message_hint")
_LAUNCH_FIELDS = ("id_token", "state", "error", "error_description")


def _page(name: str, status: int = 200, **values: object) -> Response:
    return make_response(render_template(f"school/{name}.html", **values), status)


def _redirect(address: str) -> Response:
    return make_response(redirect(address, 303))


def _address(view: str) -> str:
    return url_for(f".{view}", _external=True)


def _given(*names: str) -> dict[str, str]:
    return {name: request.values[name] for name in names if name in request.values}


def _signed_in(response: Response, session: Session) -> Response:
    """A guest's history stays apart, until its owner merges it on the account page."""
    return with_session(response, session, guest_stays=bool(sending_guest()))


def _require_no_refusal() -> None:
    if said := _given("error", "error_description"):
        raise SignInError(f"Your school did not sign you in ({plain_line(': '.join(said.values()), 300)}).")


@blueprint.errorhandler(SignInError)
def _refused(error: SignInError) -> Response:
    cause = type(error.__cause__).__name__ if error.__cause__ else None
    log.warning("A school sign-in failed: %s", error, extra={"fields": {"cause": cause}})
    status = 502 if isinstance(error, SchoolUnreachableError) else 403
    return _page("refused", status, reason=str(error), is_launch=request.path.startswith("/lti/"))


@blueprint.after_request
def _show_in_a_platforms_frame(response: Response) -> Response:
    """Only the first step may be framed. It holds a link to a new window, and nothing of a learner's."""
    if request.endpoint == "school.lti_login":
        response.headers["Content-Security-Policy"] = page_policy(framed_by="*")
    return response


def _platforms() -> tuple[LtiPlatform, ...]:
    if platforms := service().settings.lti_platforms:
        return platforms
    raise NotFoundError("This server is not connected to Canvas or Moodle. Its operator can set that up.")


def _initiating_platform() -> LtiPlatform:
    issuer, client_id = request.values.get("iss"), request.values.get("client_id")
    found = [one for one in _platforms() if one.issuer == issuer and client_id in (one.client_id, None, "")]
    if not issuer or not request.values.get("login_hint"):
        raise SignInError("This address is for Canvas or Moodle to open. Use the link in your course.")
    if len(found) != 1:
        raise SignInError(
            f"This server has no registration for the issuer “{plain_line(issuer, 200)}” "
            f"with the client id “{plain_line(client_id, 200)}”."
        )
    return found[0]


@blueprint.route("/lti/login", methods=("GET", "POST"))
@open_to_all
@from_any_site
def lti_login() -> Response:
    """Goes on by itself, except in a frame, where cookies may be blocked. A platform's hints can work only
    once, so the new window is offered before they are used."""
    _initiating_platform()
    query = _given("iss", "client_id", *_HINTS)
    return _page("onward", address=f"{url_for('.lti_start')}?{urlencode(query)}")


@blueprint.get("/lti/start")
@open_to_all
def lti_start() -> Response:
    platform = _initiating_platform()
    from meno.school import lti

    handshake = Handshake(registration_key(platform))
    address = lti.authorisation_url(platform, handshake, _address("lti_launch"), _given(*_HINTS))
    return handshakes.remember(_redirect(address), handshake)


@blueprint.post("/lti/launch")
@open_to_all
@from_any_site
def lti_launch() -> Response:
    """A post from another site carries none of Meno's cookies, so the browser posts it again from here."""
    _platforms()
    return _page("repost", fields=_given(*_LAUNCH_FIELDS))


@blueprint.post("/lti/enter")
@open_to_all
def lti_enter() -> Response:
    platforms = {registration_key(platform): platform for platform in _platforms()}
    from meno.school import lti

    handshake = handshakes.take(request.form.get("state", ""))
    _require_no_refusal()
    if handshake.party not in platforms:
        raise SignInError("This server no longer has the registration that the launch began with.")
    launch = lti.read_launch(platforms[handshake.party], handshake, request.form.get("id_token", ""))
    session = identities.sign_in(service().ledger, launch.identity)
    if launch.context is None:
        return _signed_in(_redirect(url_for("pages.chat")), session)
    try:
        course_id = enrolling.enrol(service().ledger, session.learner_id, launch, launch.context)
    except enrolling.NotEnrolledError as outside:
        # Signed in all the same: a launch may be their only way to their own history.
        return _signed_in(_page("outside", course=launch.context.title, reason=str(outside)), session)
    return _signed_in(_redirect(f"{request.script_root}/courses/{course_id}"), session)


@blueprint.get("/lti/jwks")
@open_to_all
def lti_keys() -> Response:
    """This and the next work before any platform is set, since registering comes first."""
    if fault := setup.lacking("lti"):
        raise NotFoundError(fault)
    return jsonify(keys=[tool.public_key(service().ledger)])


@blueprint.get("/lti/canvas.json")
@open_to_all
def canvas_configuration() -> Response:
    return jsonify(
        tool.canvas_configuration(
            login_url=_address("lti_login"),
            launch_url=_address("lti_launch"),
            key_set_url=_address("lti_keys"),
        )
    )


def _issuer() -> str:
    if issuer := service().settings.oidc_issuer:
        return issuer
    raise NotFoundError("This server has no school sign-in.")


def _begin(access_code: str = "") -> tuple[Handshake, str]:
    handshake = Handshake(_issuer(), handshakes.on_this_site(request.values.get("next")), access_code)
    from meno.school.oidc import Provider

    return handshake, Provider(service().settings).authorisation_url(handshake, _address("oidc_callback"))


@blueprint.get("/oidc/login")
@open_to_all
def oidc_login() -> Response:
    handshake, address = _begin()
    return handshakes.remember(_redirect(address), handshake)


@blueprint.post("/oidc/login")
@open_to_all
def oidc_code() -> Response:
    """Begins again, with the access code. The pages' policy lets no form be redirected to another site."""
    _issuer()
    code = request.form.get("access_code", "").strip() if service().settings.access_code else ""
    try:
        require_access_code(code)
    except WrongSecretError as error:
        return _page("access-code", 403, destination=request.form.get("next", ""), fault=str(error))
    handshake, address = _begin(code)
    return handshakes.remember(_page("onward", address=address), handshake)


@blueprint.get("/oidc/callback")
@open_to_all
def oidc_callback() -> Response:
    issuer, settings, ledger = _issuer(), service().settings, service().ledger
    from meno.school.oidc import Provider

    handshake = handshakes.take(request.args.get("state", ""))
    _require_no_refusal()
    if handshake.party != issuer or not request.args.get("code"):
        raise SignInError("The answer is not one from this server's sign-in provider. Start again.")
    identity = Provider(settings).identify(handshake, _address("oidc_callback"), request.args["code"])
    destination = handshakes.on_this_site(handshake.destination)
    # Anyone can have an account at a public provider. Only a domain shows that a newcomer belongs here.
    if not settings.oidc_domain and identities.account_of(ledger, identity) is None:
        try:
            require_access_code(handshake.access_code)
        except WrongSecretError:
            return _page("access-code", destination=destination, fault="")
    return _signed_in(_redirect(destination), identities.sign_in(ledger, identity))
