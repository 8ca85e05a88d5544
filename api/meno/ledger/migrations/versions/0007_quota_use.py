"""What each learner has used of their quotas. It starts empty: storage is counted when it is first needed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def _text(length: int) -> sa.String:
    return sa.String(length).with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "quota_use",
        sa.Column(
            "learner_id", _text(32), sa.ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("storage", sa.BigInteger()),
        sa.Column("day", _text(10), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("embedding", "import_embedding")),
    )
