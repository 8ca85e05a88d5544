"""The tables of school sign-in. Each key is a hash, so none holds a school's ids."""

from sqlalchemy import Column, Index, Table

from meno.ledger.tables.columns import Moment, metadata, owner, text
from meno.ledger.tables.courses import of_course

# Which account a person at a school has.
identities = Table(
    "identities",
    metadata,
    Column("key", text(64), primary_key=True),
    owner(),
    Index("identities_by_learner", "learner_id"),
)

# Which course a platform's course is.
lti_courses = Table(
    "lti_courses",
    metadata,
    Column("key", text(64), primary_key=True),
    of_course(),
    # While the course has no instructor: whom the platform took that role from. Erasing them deletes the course.
    Column("last_instructor", text(32)),
    Index("lti_courses_by_course", "course_id"),
)

# The nonces of sign-ins that were accepted, until their tokens are too old to be accepted again.
used_nonces = Table(
    "used_nonces",
    metadata,
    Column("key", text(64), primary_key=True),
    Column("expires_at", Moment, nullable=False),
    Index("used_nonces_by_time", "expires_at"),
)
