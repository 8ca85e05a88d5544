"""The tables of school sign-in."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def _id(length: int) -> sa.String:
    return sa.String(length).with_variant(sa.Text(collation="C"), "postgresql")


def _reference(name: str, target: str) -> sa.Column[str]:
    return sa.Column(name, _id(32), sa.ForeignKey(target, ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    for table, indexed_by, column in (
        ("identities", "learner", _reference("learner_id", "learners.id")),
        ("lti_courses", "course", _reference("course_id", "courses.id")),
        ("used_nonces", "time", sa.Column("expires_at", sa.BigInteger(), nullable=False)),
    ):
        op.create_table(table, sa.Column("key", _id(64), primary_key=True), column)
        op.create_index(f"{table}_by_{indexed_by}", table, [column.name])
    op.add_column("lti_courses", sa.Column("last_instructor", _id(32)))
