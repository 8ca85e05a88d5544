"""Conversations that were sent to an instructor, and what course turns showed."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def _text(length: int | None = None) -> sa.String:
    return (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "referrals",
        sa.Column("id", _text(32), primary_key=True),
        sa.Column("learner_id", _text(32), nullable=False),
        sa.Column("conversation_id", _text(128), nullable=False),
        sa.Column("course_id", _text(32), nullable=False),
        sa.Column("sent_at", sa.BigInteger(), nullable=False),
        sa.Column("answered_at", sa.BigInteger()),
        sa.Column("unread", sa.Boolean(), nullable=False),
        sa.Column("turns", sa.JSON()),
        sa.Column("note", _text(), nullable=False),
        sa.Column("answer", _text()),
        sa.ForeignKeyConstraint(
            ["learner_id", "conversation_id"],
            ["course_conversations.learner_id", "course_conversations.conversation_id"],
            ondelete="CASCADE",
        ),
    )
    op.create_index("referrals_by_conversation", "referrals", ["learner_id", "conversation_id"])
    op.create_index("referrals_by_course", "referrals", ["course_id", "sent_at"])
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "course_turns",
        sa.Column("key", serial, sa.ForeignKey("course_replies.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("misconception", _text(80)),
        sa.Column("item", _text(136)),
        sa.Column("test", _text()),
    )
