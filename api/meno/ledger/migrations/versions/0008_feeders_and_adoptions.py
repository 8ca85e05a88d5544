"""Which process feeds each index, and which records `meno import-chroma` has taken."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    text = sa.String(32).with_variant(sa.Text(collation="C"), "postgresql")
    op.add_column("indexes", sa.Column("term", text))
    op.create_table(
        "adoptions",
        sa.Column("learner_id", text, sa.ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("mark", text, primary_key=True),
    )
