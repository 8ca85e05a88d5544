"""The tables of a course's assignments."""

from sqlalchemy import JSON, Column, ForeignKey, ForeignKeyConstraint, Index, Integer, LargeBinary, Table

from meno.ledger.tables.columns import Moment, metadata, text
from meno.ledger.tables.courses import of_course


def _of_assignment() -> Column[str]:
    assignment = ForeignKey("assignments.id", ondelete="CASCADE")
    return Column("assignment_id", text(32), assignment, primary_key=True)


assignments = Table(
    "assignments",
    metadata,
    Column("id", text(32), primary_key=True),
    of_course(),
    Column("state", text(16), nullable=False),
    # The task, the starter, the tests and the common mistakes. Nothing of the answer key is in it.
    Column("sheet", JSON, nullable=False),
    Column("due_at", Moment),
    Column("created_at", Moment, nullable=False),
    # Counts its edits, so that one instructor cannot save over another's unseen.
    Column("revision", Integer, nullable=False),
    # The task's embedding, and the model that made it.
    Column("model", text(), nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Index("assignments_by_course", "course_id"),
)

# What no learner may get. Only queries/answer_keys.py reads it.
answer_keys = Table(
    "answer_keys",
    metadata,
    _of_assignment(),
    Column("reference", text(), nullable=False),
    Column("explanation", text(), nullable=False),
    # The code of each common mistake, in the sheet's order.
    Column("wrong_answers", JSON, nullable=False),
)

# The attempt that a member made here. An imported one has no row, and leaving the course removes it.
assignment_attempts = Table(
    "assignment_attempts",
    metadata,
    _of_assignment(),
    Column("learner_id", text(32), primary_key=True),
    Column("course_id", text(32), nullable=False),
    Column("attempt_id", text(128), nullable=False),
    # The labels of the tests at which its checks failed, the latest last. They are the instructor's words.
    Column("failed_tests", JSON, nullable=False),
    ForeignKeyConstraint(
        ["learner_id", "attempt_id"], ["attempts.learner_id", "attempts.id"], ondelete="CASCADE"
    ),
    ForeignKeyConstraint(
        ["course_id", "learner_id"], ["members.course_id", "members.learner_id"], ondelete="CASCADE"
    ),
    Index("assignment_attempts_by_member", "course_id", "learner_id"),
    Index("assignment_attempts_by_attempt", "learner_id", "attempt_id"),
)
