"""What an LTI launch says, once its signature has been checked."""

from collections.abc import Collection
from dataclasses import dataclass

from meno.ledger.queries.courses import StoredRole
from meno.school.handshake import key_of
from meno.school.identities import Identity
from meno.settings.school import LtiPlatform

_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


@dataclass(frozen=True)
class Context:
    """The platform's course."""

    key: str
    title: str


@dataclass(frozen=True)
class Launch:
    identity: Identity
    # None for a launch from outside any course.
    context: Context | None
    role: StoredRole | None


def registration_key(platform: LtiPlatform) -> str:
    return key_of("lti", platform.issuer, platform.client_id)


def is_student_view(roles: Collection[str]) -> bool:
    return _TEST_USER in roles


def role_in_course(roles: Collection[str]) -> StoredRole | None:
    """Only roles in the course itself count: an institution's instructor may be a student here."""
    if is_student_view(roles):
        return "test_student"
    # A sub-role is written `membership/Instructor#TeachingAssistant`.
    principal = {role.partition("#")[0].replace(f"{_MEMBERSHIP}/", f"{_MEMBERSHIP}#") for role in roles}
    held = {*roles, *principal}
    if f"{_MEMBERSHIP}#Instructor" in held:
        return "instructor"
    return "learner" if f"{_MEMBERSHIP}#Learner" in held else None
