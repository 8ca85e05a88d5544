"""The tables of conversations that were sent to an instructor."""

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    pass
