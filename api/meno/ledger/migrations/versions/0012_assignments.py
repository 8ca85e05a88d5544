"""A course's assignments, their answer keys, and members' attempts at them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_TEXT = sa.Text(collation="C")


def _text(name: str, length: int | None = None, **options: Any) -> sa.Column[str]:
    kind = sa.String(length) if length else sa.Text()
    return sa.Column(name, kind.with_variant(_TEXT, "postgresql"), nullable=False, **options)


def _goes_with(table: str, **columns: str) -> sa.ForeignKeyConstraint:
    targets = [f"{table}.{name}" for name in columns.values()]
    return sa.ForeignKeyConstraint(list(columns), targets, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "assignments",
        _text("id", 32, primary_key=True),
        _text("course_id", 32),
        _text("state", 16),
        sa.Column("sheet", sa.JSON(), nullable=False),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        _text("model"),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        _goes_with("courses", course_id="id"),
    )
    op.create_index("assignments_by_course", "assignments", ["course_id"])
    op.create_table(
        "answer_keys",
        _text("assignment_id", 32, primary_key=True),
        _text("reference"),
        _text("explanation"),
        sa.Column("wrong_answers", sa.JSON(), nullable=False),
        _goes_with("assignments", assignment_id="id"),
    )
    op.create_table(
        "assignment_attempts",
        _text("assignment_id", 32, primary_key=True),
        _text("learner_id", 32, primary_key=True),
        _text("course_id", 32),
        _text("attempt_id", 128),
        sa.Column("failed_tests", sa.JSON(), nullable=False),
        _goes_with("assignments", assignment_id="id"),
        _goes_with("attempts", learner_id="learner_id", attempt_id="id"),
        _goes_with("members", course_id="course_id", learner_id="learner_id"),
    )
    op.create_index("assignment_attempts_by_member", "assignment_attempts", ["course_id", "learner_id"])
    op.create_index("assignment_attempts_by_attempt", "assignment_attempts", ["learner_id", "attempt_id"])
