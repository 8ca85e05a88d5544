"""Courses, their members, and which conversations belong to them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def _text(name: str, length: int | None = None, *rules: sa.ForeignKey, **options: Any) -> sa.Column[str]:
    kind = (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")
    return sa.Column(name, kind, *rules, **{"nullable": False, **options})


def _key(name: str, target: str) -> sa.Column[str]:
    return _text(name, 32, sa.ForeignKey(target, ondelete="CASCADE"), primary_key=True)


def _of_course_and_learner(table: str, *columns: sa.Column[Any]) -> None:
    op.create_table(table, _key("course_id", "courses.id"), _key("learner_id", "learners.id"), *columns)
    op.create_index(f"{table}_by_learner", table, ["learner_id"])


def upgrade() -> None:
    op.create_table("instructors", _key("learner_id", "learners.id"))
    op.create_table(
        "courses",
        _text("id", 32, primary_key=True),
        _text("title"),
        _text("join_code", 32),
        _text("language", 64, nullable=True),
        _text("instructions"),
        sa.Column("avoid", sa.JSON(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("strict_only", "guests")),
        sa.Column("daily_questions", sa.Integer()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("archived_at", sa.BigInteger()),
    )
    op.create_index("courses_by_code", "courses", ["join_code"], unique=True)
    moments = (sa.Column(name, sa.BigInteger(), nullable=False) for name in ("joined_at", "role_since"))
    _of_course_and_learner("members", _text("id", 32), _text("role", 16), _text("name"), *moments)
    _of_course_and_learner("removals", _text("id", 32), _text("name"))
    _of_course_and_learner(
        "course_use", _text("day", 10), sa.Column("questions", sa.Integer(), nullable=False)
    )
    op.create_table(
        "course_conversations",
        _text("learner_id", 32, primary_key=True),
        _text("conversation_id", 128, primary_key=True),
        _text("course_id", 32),
        sa.ForeignKeyConstraint(
            ["learner_id", "conversation_id"],
            ["conversations.learner_id", "conversations.id"],
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["course_id", "learner_id"], ["members.course_id", "members.learner_id"], ondelete="CASCADE"
        ),
    )
    op.create_index("course_conversations_by_member", "course_conversations", ["course_id", "learner_id"])
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "course_replies",
        sa.Column("key", serial, sa.ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
        _text("course_id", 32, sa.ForeignKey("courses.id", ondelete="CASCADE")),
        _text("assignment_id", 128, nullable=True),
        sa.Column("covered", sa.Boolean(), nullable=False),
        sa.Column("cited", sa.JSON(), nullable=False),
    )
    op.create_index("course_replies_by_course", "course_replies", ["course_id"])
