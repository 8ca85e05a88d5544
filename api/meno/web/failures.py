"""Every failure as an RFC 9457 problem document, or as a page for a browser."""

import logging
import math
from http import HTTPStatus
from typing import Any

from flask import Response, jsonify, render_template, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from meno.core.errors import (
    BudgetSpentError,
    ConflictError,
    InvalidError,
    LearnerChangedError,
    NotAllowedError,
    NotFoundError,
    NotSavedError,
    QuotaError,
    StorageError,
    StorageFullError,
    WrongSecretError,
)
from meno.llm.protocol import ModelError
from meno.web.context import prefers
from meno.web.plain_words import in_plain_words

log = logging.getLogger(__name__)

Failure = dict[str, Any]

_MODEL_STATUS = {"not_ready": 503, "busy": 503, "rate_limited": 503, "timeout": 504}
_RETRY_SECONDS = 5


def _failure(status: int, detail: str, retry_after: float | None = None, **more: object) -> Failure:
    found = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
        **more,
    }
    if status in (429, 503):
        found["retry_after"] = max(1, math.ceil(retry_after or _RETRY_SECONDS))
    return found


def failure_for(error: Exception) -> Failure:
    match error:
        case InvalidError():
            return _failure(400, str(error), code="invalid", field=error.field, message=in_plain_words(error))
        case NotFoundError():
            return _failure(404, str(error), code="not_found")
        case ConflictError():
            return _failure(409, str(error), code="conflict")
        case LearnerChangedError():
            return _failure(409, str(error), code="learner_changed")
        case WrongSecretError() | NotAllowedError():
            return _failure(403, str(error), code=error.code)
        case StorageFullError():
            return _failure(429, str(error), error.retry_after, code="quota", quota="storage")
        case BudgetSpentError():
            return _failure(429, str(error), error.retry_after, code="quota", quota="course")
        case QuotaError():
            return _failure(429, str(error), error.retry_after, code="quota")
        case ModelError():
            return _failure(
                _MODEL_STATUS.get(error.kind, 502), str(error), error.retry_after, code=f"model_{error.kind}"
            )
        case NotSavedError():
            log.error("An exchange was not saved: %s", error.__cause__)
            return _failure(503, str(error), code="not_saved", reply=error.reply)
        case StorageError():
            log.error("%s", error)
            return _failure(503, f"{error} Nothing was saved. Try again shortly.", code="storage")
        case NotFound():
            return _failure(404, "There is nothing at this address.", code="not_found")
        case HTTPException():
            return _failure(error.code or 500, error.description or "", getattr(error, "retry_after", None))
    log.error("A request failed", exc_info=error)
    return _failure(500, "Something went wrong on the server. Try again.", code="internal")


def respond_to(error: Exception) -> Response:
    failure = failure_for(error)
    if prefers("text/html") and not request.path.startswith("/api/"):
        response = Response(render_template("error.html", **failure))
    else:
        response = jsonify(failure)
        response.mimetype = "application/problem+json"
    response.status_code = failure["status"]
    if "retry_after" in failure:
        response.headers["Retry-After"] = str(failure["retry_after"])
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
    return response
