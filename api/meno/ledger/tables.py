"""The ledger's tables. A change here needs a migration; a test compares the two."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


class Moment(TypeDecorator[datetime]):
    """Microseconds since 1970, so that every database orders and returns times alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


# SQLite numbers rows by itself only for a column declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()


def _owner(*, primary_key: bool = False) -> Column[str]:
    owner = ForeignKey("learners.id", ondelete="CASCADE")
    return Column("learner_id", String(32), owner, nullable=False, primary_key=primary_key)


facts = Table(
    "facts",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("value", Text, nullable=False),
)

partitions = Table(
    "partitions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("vector_count", Integer, nullable=False),
)

indexes = Table(
    "indexes",
    metadata,
    Column("id", String(24), primary_key=True),
    Column("model", String(200), nullable=False),
    # It lives in the data directory.
    Column("local", Boolean, nullable=False),
    Column("refilling", Boolean, nullable=False),
)

# One index's copy of one partition.
holdings = Table(
    "holdings",
    metadata,
    Column("partition", Integer, ForeignKey("partitions.number"), primary_key=True),
    Column("index_id", String(24), ForeignKey("indexes.id", ondelete="CASCADE"), primary_key=True),
    # It may lack rows that the outbox calls done.
    Column("doubted", Boolean, nullable=False),
    # Asks whichever process feeds the index to rebuild it.
    Column("stale", Boolean, nullable=False),
    # Deleted since it was last rebuilt. An index may only have marked them.
    Column("deleted_count", Integer, nullable=False),
)

learners = Table(
    "learners",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("created_at", Moment, nullable=False),
    Column("partition", Integer),
    Column("vector_count", Integer, nullable=False, default=0),
    # Caches follow these two: one counts every change to the learner's memories, the other all but additions.
    Column("revision", Integer, nullable=False, default=0),
    Column("rewrites", Integer, nullable=False, default=0),
    Column("retention_days", Integer),
    # A guest has none of these four.
    Column("name", Text),
    Column("name_key", String(64)),
    Column("password_hash", Text),
    Column("recovery_hash", String(64)),
    Index("learners_by_name", "name_key", unique=True),
    Index("learners_by_partition", "partition"),
)

credentials = Table(
    "credentials",
    metadata,
    Column("token_hash", String(64), primary_key=True),
    _owner(),
    Column("id", String(32), nullable=False),
    Column("kind", String(8), nullable=False),
    Column("label", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Index("credentials_by_learner", "learner_id"),
)

conversations = Table(
    "conversations",
    metadata,
    _owner(primary_key=True),
    Column("id", String(128), primary_key=True),
    Column("title", Text, nullable=False),
    Column("agent_type", String(16), nullable=False),
    Column("language", String(64), nullable=False),
    Column("difficulty", String(16), nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index("conversations_by_time", "learner_id", "updated_at"),
)

exchanges = Table(
    "exchanges",
    metadata,
    Column("key", Serial, primary_key=True),
    _owner(),
    Column("id", String(128), nullable=False),
    Column("conversation_id", String(128)),
    Column("request_id", String(64)),
    Column("agent_type", String(16), nullable=False),
    Column("language", String(64), nullable=False),
    Column("difficulty", String(16), nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("kind", String(16), nullable=False),
    Column("mood", String(16), nullable=False),
    Column("importance", Float, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("helpful", Boolean),
    Column("long_term", Boolean, nullable=False),
    Column("recall_count", Integer, nullable=False),
    Column("last_recalled_at", Moment),
    # The exchange that opened the problem which this one carries on.
    Column("problem_id", String(128)),
    Column("hint_level", Integer, nullable=False),
    Column("mistake", String(100)),
    Column("digest", String(32), nullable=False),
    Column("tags", JSON, nullable=False),
    Column("topics", JSON, nullable=False),
    Column("sources", JSON, nullable=False),
    Column("notices", JSON, nullable=False),
    # Last, so that reading the other columns never walks through a long paste.
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Index("exchanges_by_id", "learner_id", "id", unique=True),
    Index("exchanges_by_request", "learner_id", "request_id", unique=True),
    Index("exchanges_by_time", "learner_id", "created_at"),
    Index("exchanges_by_conversation", "learner_id", "conversation_id", "created_at"),
    Index("exchanges_by_problem", "learner_id", "problem_id", "created_at"),
    Index("exchanges_by_digest", "learner_id", "digest"),
    # Lets the statistics count without reading any text.
    Index("exchanges_counted", "agent_type", "language", "long_term", "created_at"),
    sqlite_autoincrement=True,
)

# What recall searches, derived from one exchange's text. A stopped exchange has none.
encodings = Table(
    "encodings",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    Column("learner_id", String(32), nullable=False),
    Column("model", String(200), nullable=False),
    # Part of every index id, so that none is used twice, even after an older ledger is restored.
    Column("salt", String(8), nullable=False),
    Column("vector_count", Integer, nullable=False),
    Column("terms", LargeBinary, nullable=False),
    Column("spans", LargeBinary, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
    Index("encodings_by_learner", "learner_id", "key", "model", "salt", "vector_count"),
)

# Index work, committed with the change that calls for it. It outlives the rows that it names.
outbox = Table(
    "outbox",
    metadata,
    Column("sequence", Serial, primary_key=True),
    Column("index_id", String(24), nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("action", String(8), nullable=False),
    Column("learner_id", String(32), nullable=False),
    Column("partition", Integer, nullable=False),
    Column("key", BigInteger, nullable=False),
    Column("salt", String(8), nullable=False),
    Column("vector_count", Integer, nullable=False),
    Index("outbox_by_index", "index_id", "sequence"),
    Index("outbox_by_learner", "learner_id", "index_id"),
    sqlite_autoincrement=True,
)

notes = Table(
    "notes",
    metadata,
    _owner(primary_key=True),
    Column("id", String(128), primary_key=True),
    Column("text", Text, nullable=False),
    Column("source_id", String(128)),
    Column("created_at", Moment, nullable=False),
)

# Turns taken on a UTC day, by one learner or (with an empty id) by all.
usage = Table(
    "usage",
    metadata,
    Column("day", String(10), primary_key=True),
    Column("learner_id", String(32), primary_key=True),
    Column("turns", Integer, nullable=False),
)

cards = Table(
    "cards",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    Column("learner_id", String(32), nullable=False),
    Column("due", Moment),
    Column("dropped", Boolean, nullable=False),
    Column("front", Text),
    Column("back", Text),
    Index("cards_by_due", "learner_id", "due"),
)

reviews = Table(
    "reviews",
    metadata,
    Column("key", Serial, ForeignKey("cards.key", ondelete="CASCADE"), nullable=False),
    Column("reviewed_at", Moment, nullable=False),
    Column("rating", String(8), nullable=False),
    Column("answer", Text, nullable=False),
    Index("reviews_by_card", "key"),
)
