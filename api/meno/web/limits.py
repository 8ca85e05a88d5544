"""Request rates, for each learner and for each address."""

import ipaddress
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, cast

from flask import Flask, current_app, request
from flask_limiter import ApplicationLimit, Limiter, RequestLimit
from limits import RateLimitItem, parse_many
from limits.strategies import RateLimiter
from werkzeug.exceptions import TooManyRequests

from meno.accounts.logins import name_key
from meno.core.errors import QuotaError
from meno.settings import Settings
from meno.web.context import known_credential, service

_ENTRANCES = (
    "me.start_session",
    "account.sign_up",
    "account.sign_in",
    "account.recover",
    "school.lti_enter",
    "school.oidc_code",
    "school.oidc_callback",
)
_MODEL_CALLS = ("chat.send", "learning.feedback")
# Reading an attached file starts a process.
_FILES_RATE = "60/minute"
_TAKING_CODES = ("courses.preview", "courses.join")
# Only wrong join codes count. Whoever has a session has a count of their own, so a classmate's mistakes never stop
# them. Visitors share their address's, which a lecture hall that all mistypes a code at once stays within.
_WRONG_CODES_RATE, _VISITORS_WRONG_CODES_RATE = "20/minute;200/day", "600/minute"
_UNLIMITED = ("static", "status.health", "runner.module", "runner.pyodide", "runner.sandbox")
# In the WSGI environment of a request that another makes within the server, as an MCP tool does. The two
# count as one, except toward a limit for particular routes.
ALREADY_COUNTED = "meno.already_counted"

# Each has its own count, since whoever needs the recovery code has just used up their tries at the password.
Secret = Literal["password", "recovery-code"]


def _address() -> str:
    try:
        address = ipaddress.ip_address(request.remote_addr or "")
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        # One connection is given a whole /64.
        return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
    return str(address)


def _learner() -> str:
    return found.learner_id if (found := known_credential()) else ""


def _visitor() -> str:
    return "" if known_credential() else _address()


def _refuse(limit: RequestLimit) -> None:
    seconds = max(1, round(limit.reset_at - time.time()))
    raise TooManyRequests(
        f"Too many requests: the limit is {limit.limit}. Try again in {seconds} s.", None, seconds
    )


def _limit(name: str, rate: str, key: Callable[[], str], *endpoints: str) -> ApplicationLimit:
    def exempt() -> bool:
        applies = request.endpoint in endpoints if endpoints else ALREADY_COUNTED not in request.environ
        return not (applies and key())

    return ApplicationLimit(rate, key_function=key, scope=name, exempt_when=exempt)


def _wrong_codes(name: str, rate: str, key: Callable[[], str]) -> ApplicationLimit:
    limit = _limit(name, rate, key, *_TAKING_CODES)
    limit.deduct_when = lambda response: response.status_code == 404
    return limit


def _storage(settings: Settings) -> dict[str, Any]:
    if settings.redis_url is None:
        return {"storage_uri": "memory://"}
    # Imported here, because one server alone has no use for the memory that it takes.
    from meno.web.counters import SCHEME

    options = {"redis_url": settings.redis_url.get_secret_value(), "namespace": settings.index_namespace}
    return {"storage_uri": f"{SCHEME}://", "storage_options": options}


def limit_rates(app: Flask, settings: Settings) -> None:
    limiter = Limiter(
        _address,
        app=app,
        # A learner's own limits come first, so that their refused requests cost their classmates nothing.
        application_limits=[
            _limit("learner-chat", settings.chat_rate, _learner, *_MODEL_CALLS),
            _limit("learner-files", _FILES_RATE, _learner, "attachments.read", "assignments.upload"),
            _wrong_codes("learner-codes", _WRONG_CODES_RATE, _learner),
            _limit("learner", settings.learner_rate, _learner),
            _limit("address-chat", settings.address_chat_rate, _address, *_MODEL_CALLS),
            _limit("address-session", settings.session_rate, _address, *_ENTRANCES),
            _wrong_codes("address-codes", _VISITORS_WRONG_CODES_RATE, _visitor),
            _limit("address", settings.address_rate, _address),
        ],
        **_storage(settings),
        on_breach=_refuse,
        enabled=settings.rate_limits,
    )
    limiter.request_filter(lambda: request.endpoint in _UNLIMITED)
    app.extensions["meno.limiter"] = limiter


def _guess_limits(name: str, secret: Secret) -> list[tuple[RateLimitItem, str, str, str]]:
    settings = service().settings
    if not settings.rate_limits:
        return []
    rates = ((settings.password_rate, _address()), (settings.account_password_rate, "anywhere"))
    return [
        (limit, f"guess-{secret}", name_key(name), place)
        for rate, place in rates
        for limit in parse_many(rate)
    ]


def _counter() -> RateLimiter:
    return cast(RateLimiter, current_app.extensions["meno.limiter"].limiter)


def forget_guesses(name: str, secret: Secret) -> None:
    for limit in _guess_limits(name, secret):
        _counter().clear(*limit)


@contextmanager
def throttled(name: str, secret: Secret = "password") -> Iterator[None]:
    """Limits guesses at one of an account's secrets. A success starts the count again."""
    # Counted before the check, so that guesses sent at once cannot all get through.
    for limit in _guess_limits(name, secret):
        if not _counter().hit(*limit):
            wait = max(1, round(_counter().get_window_stats(*limit).reset_time - time.time()))
            raise QuotaError(f"Too many attempts. Try again in {wait} s.", wait)
    yield
    forget_guesses(name, secret)
