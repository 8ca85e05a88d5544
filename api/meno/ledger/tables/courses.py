"""The tables of courses and their members."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, ForeignKeyConstraint, Index, Integer, Table

from meno.ledger.tables.columns import Moment, Serial, metadata, owner, text


def of_course(*, primary_key: bool = False) -> Column[str]:
    course = ForeignKey("courses.id", ondelete="CASCADE")
    return Column("course_id", text(32), course, nullable=False, primary_key=primary_key)


# The accounts that may create courses.
instructors = Table("instructors", metadata, owner(primary_key=True))

courses = Table(
    "courses",
    metadata,
    Column("id", text(32), primary_key=True),
    Column("title", text(), nullable=False),
    Column("join_code", text(32), nullable=False),
    # What its conversations begin in. Null leaves it to the learner.
    Column("language", text(64)),
    Column("instructions", text(), nullable=False),
    # Constructs that have not been taught yet.
    Column("avoid", JSON, nullable=False),
    Column("strict_only", Boolean, nullable=False),
    Column("guests", Boolean, nullable=False),
    # For each learner. Null means no limit.
    Column("daily_questions", Integer),
    Column("created_at", Moment, nullable=False),
    Column("archived_at", Moment),
    Index("courses_by_code", "join_code", unique=True),
)

members = Table(
    "members",
    metadata,
    of_course(primary_key=True),
    owner(primary_key=True),
    # Stands for them in the course, so that no instructor learns a learner's id.
    Column("id", text(32), nullable=False),
    Column("role", text(16), nullable=False),
    # As the roster shows it.
    Column("name", text(), nullable=False),
    Column("joined_at", Moment, nullable=False),
    Column("role_since", Moment, nullable=False),
    Index("members_by_learner", "learner_id"),
)

# Whom an instructor has removed. The join code does not let them back in.
removals = Table(
    "removals",
    metadata,
    of_course(primary_key=True),
    owner(primary_key=True),
    Column("id", text(32), nullable=False),
    Column("name", text(), nullable=False),
    Index("removals_by_learner", "learner_id"),
)

# Questions asked on the latest UTC day. It outlasts leaving, so that joining again gives no new budget.
course_use = Table(
    "course_use",
    metadata,
    of_course(primary_key=True),
    owner(primary_key=True),
    Column("day", text(10), nullable=False),
    Column("questions", Integer, nullable=False),
    Index("course_use_by_learner", "learner_id"),
)

# A row goes with its conversation and with its membership, so whoever leaves is in none of the course's figures.
course_conversations = Table(
    "course_conversations",
    metadata,
    Column("learner_id", text(32), primary_key=True),
    Column("conversation_id", text(128), primary_key=True),
    Column("course_id", text(32), nullable=False),
    ForeignKeyConstraint(
        ["learner_id", "conversation_id"],
        ["conversations.learner_id", "conversations.id"],
        ondelete="CASCADE",
    ),
    ForeignKeyConstraint(
        ["course_id", "learner_id"], ["members.course_id", "members.learner_id"], ondelete="CASCADE"
    ),
    Index("course_conversations_by_member", "course_id", "learner_id"),
)

# What a course added to an exchange. It names no learner, so it follows its exchange through a merge.
course_replies = Table(
    "course_replies",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    of_course(),
    # The open assignment that it was answered with hints for.
    Column("assignment_id", text(128)),
    # Whether the materials had a passage on the question, and those that the prompt held.
    Column("covered", Boolean, nullable=False),
    Column("cited", JSON, nullable=False),
    Index("course_replies_by_course", "course_id"),
)
