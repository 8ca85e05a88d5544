"""Whom and which course a school's ids stand for, and which sign-ins have been used."""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from meno.ledger.tables.school import identities, lti_courses, used_nonces


def account_of(connection: Connection, key: str) -> str | None:
    return connection.scalars(select(identities.c.learner_id).where(identities.c.key == key)).first()


def add_identity(connection: Connection, key: str, learner: str) -> None:
    connection.execute(insert(identities).values(key=key, learner_id=learner))


def course_of(connection: Connection, key: str) -> str | None:
    return connection.scalars(select(lti_courses.c.course_id).where(lti_courses.c.key == key)).first()


def link_course(connection: Connection, key: str, course_id: str) -> None:
    connection.execute(insert(lti_courses).values(key=key, course_id=course_id))


def set_last_instructor(connection: Connection, course_id: str, learner: str | None) -> None:
    chosen = update(lti_courses).where(lti_courses.c.course_id == course_id)
    connection.execute(chosen.values(last_instructor=learner))


def left_without_instructor(connection: Connection, learner: str) -> list[str]:
    """The courses that have had no instructor since this one."""
    return list(connection.scalars(select(lti_courses.c.course_id).filter_by(last_instructor=learner)))


def use_nonce(connection: Connection, key: str, expires_at: datetime) -> bool:
    """False if it has been used before."""
    if connection.execute(select(used_nonces.c.key).where(used_nonces.c.key == key)).first():
        return False
    connection.execute(insert(used_nonces).values(key=key, expires_at=expires_at))
    return True


def forget_nonces(connection: Connection, expired_before: datetime) -> None:
    old = select(used_nonces.c.key).where(used_nonces.c.expires_at < expired_before)
    # Another sign-in may be clearing them too.
    connection.execute(
        delete(used_nonces).where(used_nonces.c.key.in_(old.with_for_update(skip_locked=True)))
    )
