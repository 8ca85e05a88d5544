"""What happened when an exchange's code was run: the learner's, and the reply's."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("run", "checks"):
        op.add_column("exchanges", sa.Column(name, sa.JSON(none_as_null=True)))
