"""A queue of the exchanges that wait for reflection. It starts empty: old history is read only on request."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "unreflected",
        sa.Column("key", SERIAL, sa.ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("due", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("claim", sa.String(32).with_variant(sa.Text(collation="C"), "postgresql")),
    )
    op.create_index("unreflected_by_due", "unreflected", ["due"])
