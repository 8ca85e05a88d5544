"""Reads a provider's error, in any of their formats, and names its cause."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from meno.llm import causes
from meno.llm.causes import Cause
from meno.llm.protocol import Message, ModelError
from meno.llm.provider import AttemptError
from meno.settings.models import ModelSettings

LONGEST_RETRY_AFTER_SECONDS = 3600
# Characters of a provider's message.
_MOST_READ, _MOST_SHOWN = 2000, 400

# An error inside a stream arrives under HTTP 200, so only its code says what it is.
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "invalid_request": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}
_CAUSE_OF_STATUS = {
    401: causes.BAD_KEY,
    402: causes.UNPAID,
    403: causes.BAD_KEY,
    404: causes.NO_SUCH_MODEL,
    408: causes.TIMEOUT,
    409: causes.BUSY,
    413: causes.TOO_LONG,
    429: causes.RATE_LIMITED,
    503: causes.BUSY,
    504: causes.TIMEOUT,
    529: causes.BUSY,
}
_PASSING = (causes.TIMEOUT, causes.BUSY, causes.RATE_LIMITED, causes.UNREACHABLE)
_FLAGGED = re.compile(r"(?:input|prompt) was flagged")
# How each cause is named, in a code or a message. An error that names none is the operator's to look into.
_SIGNS = {
    causes.NO_WORKSPACE: r"workspace id",
    causes.FILTERED: rf"content (?:filter|polic|management)|moderation|{_FLAGGED.pattern}|^refusal$",
    causes.UNPAID: r"billing|credit|insufficient quota|(?:spend|spending|usage|key) limit",
    causes.TOO_LONG: r"context (?:length|size|window)|prompt is too long",
    causes.BAD_KEY: r"api key",
}
_NAMES_A_PICTURE = re.compile(r"\b(?:images?|multi ?modal)\b|(?:support|a) vision|content must be a string")
# A provider may put anything in its code field. Only a status or a short name of plain words reaches the log.
_LOGGABLE_CODE = re.compile(r"[1-5]\d\d|[a-z]{1,15}(?:_[a-z]{1,15}){0,5}|[A-Z]{1,15}(?:_[A-Z]{1,15}){1,5}")


def diagnose(
    status: int | None, body: object, headers: Mapping[str, str], messages: Sequence[Message]
) -> AttemptError:
    """`body` is the error as it came, in a response or a stream; `messages` are what was sent."""
    error = _error_in(body)
    metadata = _fields(error.get("metadata"))
    # OpenRouter lists what its moderation or a guardrail has found.
    is_flagged = "reasons" in metadata or "patterns" in metadata
    details = _fields(error.get("details"))
    codes = [
        is_flagged and "moderation",
        details.get("error_code"),
        details.get("reason"),
        metadata.get("error_type"),
    ]
    codes += [error.get("code"), error.get("status"), error.get("type")]
    said = _words_of(error.get("message") or error.get("detail"))[:_MOST_READ]
    return classify(status, codes, headers, said, has_pictures=any(message.pictures for message in messages))


def classify(
    status: int | None,
    codes: Sequence[object],
    headers: Mapping[str, str],
    said: str = "",
    *,
    has_pictures: bool = False,
) -> AttemptError:
    """`codes` are the provider's names for the error, the most specific first, and `said` is its message."""
    names = [str(code).lower() for code in codes if _LOGGABLE_CODE.fullmatch(str(code))]
    if status in (None, 200):
        known = (int(name) if name.isdigit() else _STATUS_OF_CODE.get(name) for name in names)
        status = next(filter(None, known), None)
    retry_after = _retry_after(headers)
    if status == 402 and retry_after is not None:
        # OpenRouter's, while replies under way have reserved the credit.
        cause = causes.RATE_LIMITED
    else:
        cause = _cause(status, names, said, has_pictures=has_pictures)
    transient = cause in _PASSING and headers.get("x-should-retry") != "false"
    code = next((name for name in names if not name.isdigit()), "none")
    return AttemptError(cause, code, status, transient, retry_after, said)


def _fields(value: object) -> Mapping[str, Any]:
    """Gemini wraps an object in a list."""
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, dict) else {}


def _error_in(body: object) -> Mapping[str, Any]:
    error = _fields(body).get("error") or body
    # An event named `error` may hold a whole error response.
    error = _fields(error).get("error") or error
    return {"message": error} if isinstance(error, str) else _fields(error)


def _words_of(message: object) -> str:
    """A list of validation errors also quotes the request, whose words say nothing of the cause."""
    if isinstance(message, list):
        return "; ".join(map(_words_of, message))
    if isinstance(message, dict):
        return _words_of(message.get("msg") or message.get("message") or message.get("detail"))
    return str(message or "")


def _as_words(text: str) -> str:
    return re.sub(r"[_-]", " ", text.lower())


def _named_in(texts: Sequence[str]) -> Cause | None:
    named = (cause for text in texts for cause, sign in _SIGNS.items() if re.search(sign, _as_words(text)))
    return next(named, None)


def _cause(status: int | None, codes: Sequence[str], said: str, *, has_pictures: bool) -> Cause:
    # Only these leave the cause open. Gemini's 429 for a busy minute speaks of billing too.
    is_vague = status in (400, 403, 404, 422)
    if named := _named_in(codes):
        return named
    if is_vague and (named := _named_in([said])):
        # A provider that shuts an account out, or hides a model from it, cites its content policy too.
        is_the_accounts = named is causes.FILTERED and status in (403, 404) and not _FLAGGED.search(said)
        return causes.UNEXPLAINED if is_the_accounts else named
    by_status = _CAUSE_OF_STATUS.get(status or 0)
    # llama.cpp and Ollama refuse a picture with a 500, and OpenRouter with a 404.
    if has_pictures and status not in (401, 402, 429):
        if status in (413, 415) or _NAMES_A_PICTURE.search(_as_words(" ".join([*codes, said]))):
            return causes.NO_PICTURES
        if status in (400, 422):
            return causes.MAYBE_THE_PICTURE
    return by_status or (causes.UNREACHABLE if status is None or status >= 500 else causes.UNEXPLAINED)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            seconds = float(value) / per_second
        except ValueError:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else math.nan
        if math.isfinite(seconds):
            return min(max(seconds, 0), LONGEST_RETRY_AFTER_SECONDS)
    return None


def in_full(error: ModelError, settings: ModelSettings) -> str:
    """With the provider's own words, less any key. Only for a request that held no learner's text."""
    said = error.provider_said
    for key in filter(None, (settings.llm_api_key, settings.anthropic_api_key, settings.openai_api_key)):
        # Some quote only its ends, around asterisks.
        said = re.sub(rf"{re.escape(key.get_secret_value())}|\S*\*{{3}}\S*", "[key]", said)
    said = "".join(filter(str.isprintable, " ".join(said.split())))[:_MOST_SHOWN]
    return (error.for_the_operator or str(error)) + (said and f' The provider said: "{said}"')
