"""Notes that were replaced, corrected or deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    learner, name = (sa.String(n).with_variant(sa.Text(collation="C"), "postgresql") for n in (32, 128))
    op.create_table(
        "former_notes",
        sa.Column("learner_id", learner, sa.ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", name, primary_key=True),
        sa.Column("text", text),
        sa.Column("source_id", name),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=False),
        sa.Column("successor_id", name),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
    )
