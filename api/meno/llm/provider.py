"""What an SDK adapter does: one attempt at a reply, with its failures in common terms."""

import math
import re
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Protocol

from meno.llm.protocol import FailureKind, Finished, Message, ModelError, Text, Waiting

_FOR_THE_LEARNER: dict[FailureKind, str] = {
    "not_ready": "The model is not ready yet. Try again in a moment.",
    "busy": "The model is busy. Try again in a moment.",
    "unreachable": "The model could not be reached. Try again in a moment.",
    "timeout": "The model took too long to answer. Try again.",
    "rate_limited": "The model's provider is limiting requests. Try again in a moment.",
    "quota": "The model's account is out of credit. Tell whoever runs this tutor.",
    "auth": "The model's provider did not accept the key. Tell whoever runs this tutor.",
    "refused": "The model would not take this request. Try rewording or shortening it.",
    "bad_reply": "The model gave no complete answer. Try again.",
}
_NO_SUCH_MODEL = "The provider does not know this model or address. Tell whoever runs this tutor."

_BILLING_CODES = {
    "insufficient_quota",
    "billing_hard_limit_reached",
    "billing_not_active",
    "billing_error",
    "enforced_spend_limit_reached",
}
# An error inside a stream arrives under HTTP 200, so only its code says what it is.
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "exceed_context_size_error": 400,
    "content_filter": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}
# A provider may put anything in its code field. Only a status or a short snake_case name reaches the log.
_LOGGABLE_CODE = re.compile(r"[1-5]\d\d|[a-z]{1,15}(?:_[a-z]{1,15}){0,5}")
LONGEST_RETRY_AFTER_SECONDS = 3600


@dataclass(frozen=True)
class Reasoning:
    """The model is at work on text that is not the answer."""


class Provider(Protocol):
    def attempt(
        self, messages: Sequence[Message]
    ) -> AsyncGenerator[Text | Reasoning | Waiting | Finished, None]:
        """End with `Finished` or raise `AttemptError`."""

    async def close(self) -> None: ...


@dataclass
class AttemptError(Exception):
    """Holds nothing that may not be logged."""

    kind: FailureKind
    code: str
    status: int | None = None
    transient: bool = False
    retry_after: float | None = None

    def for_the_learner(self) -> ModelError:
        message = _NO_SUCH_MODEL if self.status == 404 else _FOR_THE_LEARNER[self.kind]
        return ModelError(self.kind, message, self.retry_after)


def classify(status: int | None, codes: Sequence[object], headers: Mapping[str, str]) -> AttemptError:
    """`codes` are the provider's names for the error, the most specific first."""
    names = [str(code) for code in codes if code and _LOGGABLE_CODE.fullmatch(str(code))]
    if status in (None, 200):
        known = (int(name) if name.isdigit() else _STATUS_OF_CODE.get(name) for name in names)
        status = next(filter(None, known), None)
    kind: FailureKind
    if status == 402 or _BILLING_CODES.intersection(names):
        kind = "quota"
    elif status in (401, 403):
        kind = "auth"
    elif status == 429:
        kind = "rate_limited"
    elif status in (408, 504):
        kind = "timeout"
    elif status in (409, 503, 529):
        kind = "busy"
    elif status is None or status >= 500:
        kind = "unreachable"
    else:
        kind = "refused"
    transient = kind not in ("quota", "auth", "refused") and headers.get("x-should-retry") != "false"
    return AttemptError(kind, names[0] if names else "none", status, transient, _retry_after(headers))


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
