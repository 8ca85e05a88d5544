"""What a request to each route may take: how large a body, and which of the server's threads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from flask import g, request

from meno.courses.materials.unpacking import MOST_UPLOAD_BYTES
from meno.documents import Limits
from meno.settings import Settings
from meno.web.context import MAX_BODY_BYTES, service, too_large

# Holds a name and two passwords, or a note, however they are escaped. Nobody without a credential sends more.
SMALL_BODY_BYTES = 16 << 10
# JSON may spend 12 bytes on one character. A test holds each limit to its route's model.
_LARGER_BODIES = {
    64 << 10: ("referrals.send",),
    256 << 10: (
        "learning.rate",
        "learning.feedback",
        "problems.correct",
        "referrals.answer",
        "school.lti_login",
        "school.lti_launch",
        "school.lti_enter",
    ),
    1 << 20: (
        "assignments.create",
        "assignments.edit",
        "assignments.preview",
        "assignments.upload",
        "materials.search",
        "courses.create",
        "courses.change",
        "chat.check_avoided",
        "chat.check_language",
        "memories.search",
        "memories.record_runs",
        "practice.check",
    ),
    2 << 20: ("learning.edit",),
    MAX_BODY_BYTES: (
        "chat.send",
        "chat.find_program",
        "chat.find_failed_fix",
        "mcp.serve",
        "memories.store",
        "memories.edit",
    ),
    Limits().file_bytes: ("attachments.read",),
}

LaneName = Literal[
    "general",
    "attachments",
    "health",
    "files",
    "replies",
    "stops",
    "feedback",
    "passwords",
    "school",
    "imports",
    "materials",
    "downloads",
    "exports",
    "backups",
]
# Routes that are slow, or must never wait behind those that are. All others are `general`.
_LANES: Mapping[LaneName, tuple[str, ...]] = {
    "health": ("status.health",),
    "files": ("static", "runner.module", "runner.pyodide", "runner.sandbox"),
    "attachments": ("attachments.read", "assignments.upload"),
    "replies": ("chat.send",),
    "stops": ("chat.stop",),
    "feedback": ("learning.feedback",),
    "passwords": (
        "account.sign_up",
        "account.sign_in",
        "account.recover",
        "account.change_password",
        "account.renew_recovery_code",
    ),
    "school": (
        "school.lti_enter",
        "school.lti_keys",
        "school.oidc_login",
        "school.oidc_code",
        "school.oidc_callback",
    ),
    "imports": ("transfer.import_", "transfer.preview"),
    "materials": ("materials.add",),
    "downloads": ("materials.file",),
    "exports": ("transfer.export",),
    "backups": ("backups.download",),
}


@dataclass(frozen=True)
class Allowance:
    lane: LaneName
    body_bytes: int
    # The view reads `request.stream` piece by piece, so the body is never in memory whole.
    is_upload: bool


def allowance_for(endpoint: str | None, settings: Settings) -> Allowance:
    lane: LaneName = next((name for name, endpoints in _LANES.items() if endpoint in endpoints), "general")
    uploads = dict.fromkeys(_LANES["imports"], settings.max_import_mb << 20)
    uploads["materials.add"] = MOST_UPLOAD_BYTES
    if endpoint in uploads:
        return Allowance(lane, uploads[endpoint], is_upload=True)
    larger = (most for most, endpoints in _LARGER_BODIES.items() if endpoint in endpoints)
    return Allowance(lane, next(larger, SMALL_BODY_BYTES), is_upload=False)


def limit_body() -> None:
    """Refuses from the headers alone, and holds `request.stream` to the limit for a body of unknown length."""
    g.body_bytes = most = allowance_for(request.endpoint, service().settings).body_bytes
    # One byte more, because a chunked body is cut at the limit without an error.
    request.max_content_length = most + 1
    if request.endpoint and (request.content_length or 0) > most:
        raise too_large(most)
