"""Problems, and a queue of the exchanges that are yet to be filed under one."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def text(length: int | None = None) -> sa.String:
    return (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "problems",
        sa.Column("learner_id", text(32), sa.ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", text(128), primary_key=True),
        sa.Column("conversation_id", text(128)),
        sa.Column("agent_type", text(16), nullable=False),
        sa.Column("language", text(64), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.Column("outcome", text(8), nullable=False),
        sa.Column("fix_id", text(128)),
        sa.Column("struggled", sa.Boolean(), nullable=False),
        sa.Column("project", sa.Boolean(), nullable=False),
        sa.Column("mistake", text(100)),
        sa.Column("concepts", sa.JSON(), nullable=False),
        *(sa.Column(name, text(), nullable=False) for name in ("title", "task", "cause", "fix")),
        *(
            sa.Column(name, sa.JSON(), nullable=False)
            for name in ("to_do", "done", "plans", "remarks", "reflected", "corrected")
        ),
    )
    op.create_index("problems_by_time", "problems", ["learner_id", "updated_at"])
    op.create_table(
        "unfiled",
        sa.Column("key", SERIAL, sa.ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("grouped", sa.Boolean(), nullable=False),
    )
    op.create_index("unfiled_by_learner", "unfiled", ["learner_id", "key"])
    op.execute('INSERT INTO unfiled SELECT "key", learner_id, false FROM exchanges')
