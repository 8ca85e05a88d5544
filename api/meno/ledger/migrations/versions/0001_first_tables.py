"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def text(length: int | None = None) -> sa.String:
    return (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "facts",
        sa.Column("name", text(64), nullable=False),
        sa.Column("value", text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "learners",
        sa.Column("id", text(32), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("partition", sa.Integer(), nullable=True),
        sa.Column("vector_count", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("rewrites", sa.Integer(), nullable=False),
        sa.Column("retention_days", sa.Integer(), nullable=True),
        sa.Column("name", text(), nullable=True),
        sa.Column("name_key", text(64), nullable=True),
        sa.Column("password_hash", text(), nullable=True),
        sa.Column("recovery_hash", text(64), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("learners_by_name", "learners", ["name_key"], unique=True)
    op.create_index("learners_by_partition", "learners", ["partition"], unique=False)
    op.create_table(
        "outbox",
        sa.Column("sequence", SERIAL, nullable=False),
        sa.Column("index_id", text(24), nullable=False),
        sa.Column("queued_at", sa.BigInteger(), nullable=False),
        sa.Column("action", text(8), nullable=False),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("partition", sa.Integer(), nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("salt", text(8), nullable=False),
        sa.Column("vector_count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("sequence"),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_by_index", "outbox", ["index_id", "sequence"], unique=False)
    op.create_index("outbox_by_learner", "outbox", ["learner_id", "index_id"], unique=False)
    op.create_table(
        "partitions",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("vector_count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "indexes",
        sa.Column("id", text(24), nullable=False),
        sa.Column("model", text(200), nullable=False),
        sa.Column("local", sa.Boolean(), nullable=False),
        sa.Column("refilling", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "holdings",
        sa.Column("partition", sa.Integer(), nullable=False),
        sa.Column("index_id", text(24), nullable=False),
        sa.Column("doubted", sa.Boolean(), nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("deleted_count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["partition"], ["partitions.number"]),
        sa.ForeignKeyConstraint(["index_id"], ["indexes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("partition", "index_id"),
    )
    op.create_table(
        "usage",
        sa.Column("day", text(10), nullable=False),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("day", "learner_id"),
    )
    op.create_table(
        "conversations",
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("id", text(128), nullable=False),
        sa.Column("title", text(), nullable=False),
        sa.Column("agent_type", text(16), nullable=False),
        sa.Column("language", text(64), nullable=False),
        sa.Column("difficulty", text(16), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["learner_id"], ["learners.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("learner_id", "id"),
    )
    op.create_index("conversations_by_time", "conversations", ["learner_id", "updated_at"], unique=False)
    op.create_table(
        "credentials",
        sa.Column("token_hash", text(64), nullable=False),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("id", text(32), nullable=False),
        sa.Column("kind", text(8), nullable=False),
        sa.Column("label", text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["learner_id"], ["learners.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("token_hash"),
    )
    op.create_index("credentials_by_learner", "credentials", ["learner_id"], unique=False)
    op.create_table(
        "exchanges",
        sa.Column("key", SERIAL, nullable=False),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("id", text(128), nullable=False),
        sa.Column("conversation_id", text(128), nullable=True),
        sa.Column("request_id", text(64), nullable=True),
        sa.Column("agent_type", text(16), nullable=False),
        sa.Column("language", text(64), nullable=False),
        sa.Column("difficulty", text(16), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.Column("kind", text(16), nullable=False),
        sa.Column("mood", text(16), nullable=False),
        sa.Column("importance", sa.Float(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("helpful", sa.Boolean(), nullable=True),
        sa.Column("long_term", sa.Boolean(), nullable=False),
        sa.Column("recall_count", sa.Integer(), nullable=False),
        sa.Column("last_recalled_at", sa.BigInteger(), nullable=True),
        sa.Column("problem_id", text(128), nullable=True),
        sa.Column("hint_level", sa.Integer(), nullable=False),
        sa.Column("mistake", text(100), nullable=True),
        sa.Column("digest", text(32), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("topics", sa.JSON(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("notices", sa.JSON(), nullable=False),
        sa.Column("question", text(), nullable=False),
        sa.Column("answer", text(), nullable=False),
        sa.ForeignKeyConstraint(["learner_id"], ["learners.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "exchanges_by_conversation",
        "exchanges",
        ["learner_id", "conversation_id", "created_at", "key"],
        unique=False,
    )
    op.create_index("exchanges_by_digest", "exchanges", ["learner_id", "digest"], unique=False)
    op.create_index("exchanges_by_id", "exchanges", ["learner_id", "id"], unique=True)
    op.create_index(
        "exchanges_by_problem", "exchanges", ["learner_id", "problem_id", "created_at"], unique=False
    )
    op.create_index("exchanges_by_request", "exchanges", ["learner_id", "request_id"], unique=True)
    op.create_index("exchanges_by_time", "exchanges", ["learner_id", "created_at", "key"], unique=False)
    op.create_index(
        "exchanges_counted", "exchanges", ["agent_type", "language", "long_term", "created_at"], unique=False
    )
    op.create_table(
        "notes",
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("id", text(128), nullable=False),
        sa.Column("text", text(), nullable=False),
        sa.Column("source_id", text(128), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["learner_id"], ["learners.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("learner_id", "id"),
    )
    op.create_table(
        "cards",
        sa.Column("key", SERIAL, nullable=False),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("due", sa.BigInteger(), nullable=True),
        sa.Column("dropped", sa.Boolean(), nullable=False),
        sa.Column("front", text(), nullable=True),
        sa.Column("back", text(), nullable=True),
        sa.ForeignKeyConstraint(["key"], ["exchanges.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("cards_by_due", "cards", ["learner_id", "due"], unique=False)
    op.create_table(
        "encodings",
        sa.Column("key", SERIAL, nullable=False),
        sa.Column("learner_id", text(32), nullable=False),
        sa.Column("model", text(200), nullable=False),
        sa.Column("salt", text(8), nullable=False),
        sa.Column("vector_count", sa.Integer(), nullable=False),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("spans", sa.LargeBinary(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["exchanges.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index(
        "encodings_by_learner",
        "encodings",
        ["learner_id", "key", "model", "salt", "vector_count"],
        unique=False,
    )
    op.create_table(
        "reviews",
        sa.Column("key", SERIAL, nullable=False),
        sa.Column("reviewed_at", sa.BigInteger(), nullable=False),
        sa.Column("rating", text(8), nullable=False),
        sa.Column("answer", text(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["cards.key"], ondelete="CASCADE"),
    )
    op.create_index("reviews_by_card", "reviews", ["key"], unique=False)
