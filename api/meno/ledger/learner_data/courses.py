"""A learner's place in courses. A file could claim any, so it is exported and merged, and never imported."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from meno.core.errors import ConflictError
from meno.ledger.learner_data.declaration import Arrival, OwnData
from meno.ledger.queries import assignments, course_use, courses, members
from meno.ledger.queries.course_use import Use
from meno.ledger.queries.courses import MAX_COURSES, Role
from meno.ledger.tables import courses as tables
from meno.ledger.tables import exchanges
from meno.ledger.tables.assignments import assignment_attempts


@dataclass(frozen=True)
class ExportedCourse:
    id: str
    title: str
    role: Role
    # The learner's, on the roster.
    name: str
    joined_at: datetime
    conversation_ids: list[str]


def _export(connection: Connection, learner: str) -> list[ExportedCourse]:
    linked = courses.links(connection, learner)
    return [
        ExportedCourse(
            course.id,
            course.title,
            courses.acts_as(member.role),
            member.name,
            member.joined_at,
            [conversation for conversation, its_course in linked.items() if its_course == course.id],
        )
        for course in (membership.course for membership in courses.memberships(connection, learner))
        if (member := members.of_learner(connection, course.id, learner))
    ]


def _merge_standing(connection: Connection, guest: str, account: str) -> None:
    """Where the account is a member, or was removed, that holds.

    So signing in undoes no removal, and an instructor who removes a learner's spare guest does not remove them.
    """

    def is_new_to(course_id: str) -> bool:
        is_member = members.of_learner(connection, course_id, account)
        return not (is_member or members.is_removed(connection, course_id, account))

    for course in (membership.course for membership in courses.memberships(connection, guest)):
        if is_new_to(course.id) and (member := members.of_learner(connection, course.id, guest)):
            members.add(connection, course.id, replace(member, learner_id=account))
    for course_id, removal in members.removals_of(connection, guest).items():
        if is_new_to(course_id):
            members.add_removal(connection, course_id, replace(removal, learner_id=account))


def _merge_links(connection: Connection, guest: str, account: str) -> None:
    """After an import, both may have a conversation. What either said outside a course must not enter it."""
    theirs, own = courses.links(connection, guest), courses.links(connection, account)
    for conversation, course_id in own.items():
        if theirs.get(conversation) != course_id and courses.has_turns(connection, guest, conversation):
            courses.unlink(connection, account, conversation)
    for conversation, course_id in theirs.items():
        if not courses.has_turns(connection, account, conversation):
            courses.link(connection, account, conversation, course_id)
    kept = courses.links(connection, account)
    for owner, before in ((guest, theirs), (account, own)):
        for conversation, course_id in before.items() - kept.items():
            courses.forget_replies(connection, owner, course_id, exchanges.c.conversation_id == conversation)


def _merge_replies(connection: Connection, guest: str, account: str) -> None:
    """They follow their exchange, unless the account has imported it: that copy then takes its place."""
    for key, twin in courses.twins(connection, guest, account).items():
        courses.copy_reply(connection, key, twin)


def _merge_use(connection: Connection, guest: str, account: str) -> None:
    own = course_use.every(connection, account)
    for course_id, theirs in course_use.every(connection, guest).items():
        both = (theirs, own.get(course_id, Use("", 0)))
        day = max(use.day for use in both)
        questions = sum(use.questions for use in both if use.day == day)
        course_use.put(connection, account, course_id, Use(day, questions))


def _merge(arrival: Arrival, guest: str) -> None:
    for merge in (_merge_standing, _merge_links, _merge_replies, _merge_use):
        merge(arrival.connection, guest, arrival.learner)
    if arrival.limited and courses.count_of(arrival.connection, arrival.learner) > MAX_COURSES:
        raise ConflictError(f"Together you would be in over {MAX_COURSES} courses. Leave some first.")


COURSES = OwnData(
    name="courses",
    tables=(tables.members, tables.removals, tables.course_use, tables.course_conversations),
    export=_export,
    merge=_merge,
    relink=None,
    forget=None,
)

ASSIGNMENT_ATTEMPTS = OwnData(
    name="assignment_attempts",
    tables=(assignment_attempts,),
    export=None,
    merge=lambda arrival, guest: assignments.hand_over(arrival.connection, guest, arrival.learner),
    relink=None,
    forget=None,
)
