"""Attempts at exercises and rematches, and learners' disputes of their mastery."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _text(name: str, length: int | None = None, *rules: sa.ForeignKey, **options: Any) -> sa.Column[str]:
    kind = (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")
    return sa.Column(name, kind, *rules, **{"nullable": False, **options})


def _owner() -> sa.Column[str]:
    return _text("learner_id", 32, sa.ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "attempts",
        _owner(),
        _text("id", 128, primary_key=True),
        _text("item", 136),
        _text("kind", 8),
        _text("language", 64),
        _text("level", 16),
        sa.Column("concepts", sa.JSON(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("started_at", "updated_at")),
        _text("outcome", 8),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("failures", "hints")),
        sa.Column("misconceptions", sa.JSON(), nullable=False),
        _text("conversation_id", 128, nullable=True),
        _text("answer"),
        sa.Column("run", sa.JSON(none_as_null=True)),
    )
    op.create_index("attempts_by_time", "attempts", ["learner_id", "updated_at"])
    op.create_index("attempts_by_item", "attempts", ["learner_id", "item"])
    op.create_table(
        "disputes",
        _owner(),
        _text("language", 64, primary_key=True),
        _text("concept", 40, primary_key=True),
        _text("stance", 16),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
    )
