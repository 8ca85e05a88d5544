"""The pictures that came with a question, and what an API token may do. Existing tokens keep all rights."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def _text(length: int | None = None) -> sa.String:
    return (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("credentials", sa.Column("scopes", _text()))
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "pictures",
        sa.Column("key", serial, sa.ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", _text(32), primary_key=True),
        sa.Column("media_type", _text(16), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("width", "height")),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_index("pictures_by_id", "pictures", ["id"])
