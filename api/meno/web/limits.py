"""Request rates, for each learner and for each address."""

import ipaddress
import time
from collections.abc import Callable

from flask import Flask, request
from flask_limiter import ApplicationLimit, Limiter, RequestLimit
from werkzeug.exceptions import TooManyRequests

from meno.settings import Settings
from meno.web.context import known_learner

_UNLIMITED = ("static", "status.health")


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
    return known_learner() or ""


def _refuse(limit: RequestLimit) -> None:
    seconds = max(1, round(limit.reset_at - time.time()))
    raise TooManyRequests(
        f"Too many requests: the limit is {limit.limit}. Try again in {seconds} s.", None, seconds
    )


def _limit(name: str, rate: str, key: Callable[[], str], *endpoints: str) -> ApplicationLimit:
    def exempt() -> bool:
        return (bool(endpoints) and request.endpoint not in endpoints) or not key()

    return ApplicationLimit(rate, key_function=key, scope=name, exempt_when=exempt)


def limit_rates(app: Flask, settings: Settings) -> None:
    limiter = Limiter(
        _address,
        app=app,
        # A learner's own limits come first, so that their refused requests cost their classmates nothing.
        application_limits=[
            _limit("learner-chat", settings.chat_rate, _learner, "chat.send"),
            _limit("learner", settings.learner_rate, _learner),
            _limit("address-chat", settings.address_chat_rate, _address, "chat.send"),
            _limit("address-session", settings.session_rate, _address, "account.start_session"),
            _limit("address", settings.address_rate, _address),
        ],
        storage_uri="memory://",
        on_breach=_refuse,
        enabled=settings.rate_limits,
    )
    limiter.request_filter(lambda: request.endpoint in _UNLIMITED)
    app.extensions["meno.limiter"] = limiter
