"""The ledger's tables. A change to one needs a migration; a test compares the two."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
)

# The tables of courses are in files of their own. Importing those adds them to `metadata`.
from meno.ledger.tables import assignments, courses, materials, referrals, school  # noqa: F401
from meno.ledger.tables.columns import Moment as Moment
from meno.ledger.tables.columns import Serial as Serial
from meno.ledger.tables.columns import metadata as metadata
from meno.ledger.tables.columns import microseconds as microseconds
from meno.ledger.tables.columns import owner, text

facts = Table(
    "facts",
    metadata,
    Column("name", text(64), primary_key=True),
    Column("value", text(), nullable=False),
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
    Column("id", text(24), primary_key=True),
    Column("model", text(200), nullable=False),
    # It lives in the data directory.
    Column("local", Boolean, nullable=False),
    Column("refilling", Boolean, nullable=False),
    # A token of the process that last took charge of it.
    Column("term", text(32)),
)

# One index's copy of one partition.
holdings = Table(
    "holdings",
    metadata,
    Column("partition", Integer, ForeignKey("partitions.number"), primary_key=True),
    Column("index_id", text(24), ForeignKey("indexes.id", ondelete="CASCADE"), primary_key=True),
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
    Column("id", text(32), primary_key=True),
    Column("created_at", Moment, nullable=False),
    Column("partition", Integer),
    Column("vector_count", Integer, nullable=False, default=0),
    # Caches follow these two: one counts every change to the learner's memories, the other all but additions.
    Column("revision", Integer, nullable=False, default=0),
    Column("rewrites", Integer, nullable=False, default=0),
    Column("retention_days", Integer),
    # A guest has none of these four.
    Column("name", text()),
    Column("name_key", text(64)),
    Column("password_hash", text()),
    Column("recovery_hash", text(64)),
    Index("learners_by_name", "name_key", unique=True),
    Index("learners_by_partition", "partition"),
)

credentials = Table(
    "credentials",
    metadata,
    Column("token_hash", text(64), primary_key=True),
    owner(),
    Column("id", text(32), nullable=False),
    Column("kind", text(8), nullable=False),
    Column("label", text(), nullable=False),
    Column("created_at", Moment, nullable=False),
    # What an API token may do. Null means everything.
    Column("scopes", text()),
    Index("credentials_by_learner", "learner_id"),
)

conversations = Table(
    "conversations",
    metadata,
    owner(primary_key=True),
    Column("id", text(128), primary_key=True),
    Column("title", text(), nullable=False),
    Column("agent_type", text(16), nullable=False),
    Column("language", text(64), nullable=False),
    Column("difficulty", text(16), nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index("conversations_by_time", "learner_id", "updated_at"),
)

exchanges = Table(
    "exchanges",
    metadata,
    Column("key", Serial, primary_key=True),
    owner(),
    Column("id", text(128), nullable=False),
    Column("conversation_id", text(128)),
    Column("request_id", text(64)),
    Column("agent_type", text(16), nullable=False),
    Column("language", text(64), nullable=False),
    Column("difficulty", text(16), nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("kind", text(16), nullable=False),
    Column("mood", text(16), nullable=False),
    Column("importance", Float, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("helpful", Boolean),
    Column("long_term", Boolean, nullable=False),
    Column("recall_count", Integer, nullable=False),
    Column("last_recalled_at", Moment),
    # The exchange that opened the problem which this one carries on.
    Column("problem_id", text(128)),
    Column("hint_level", Integer, nullable=False),
    Column("mistake", text(100)),
    Column("digest", text(32), nullable=False),
    Column("tags", JSON, nullable=False),
    Column("topics", JSON, nullable=False),
    Column("sources", JSON, nullable=False),
    Column("notices", JSON, nullable=False),
    # After the small columns, so that reading those never walks through a long paste.
    Column("question", text(), nullable=False),
    Column("answer", text(), nullable=False),
    *(Column(name, JSON(none_as_null=True)) for name in ("run", "checks")),
    Index("exchanges_by_id", "learner_id", "id", unique=True),
    Index("exchanges_by_request", "learner_id", "request_id", unique=True),
    # With the key, which breaks ties in a page: a whole import may share one time.
    Index("exchanges_by_time", "learner_id", "created_at", "key"),
    Index("exchanges_by_conversation", "learner_id", "conversation_id", "created_at", "key"),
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
    Column("learner_id", text(32), nullable=False),
    Column("model", text(200), nullable=False),
    # Part of every index id, so that none is used twice, even after an older ledger is restored.
    Column("salt", text(8), nullable=False),
    Column("vector_count", Integer, nullable=False),
    Column("terms", LargeBinary, nullable=False),
    Column("spans", LargeBinary, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
    Index("encodings_by_learner", "learner_id", "key", "model", "salt", "vector_count"),
)

# The screenshots that a question names. It names no learner, so it follows its exchange through a merge.
pictures = Table(
    "pictures",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    Column("id", text(32), primary_key=True),
    Column("media_type", text(16), nullable=False),
    *(Column(name, Integer, nullable=False) for name in ("width", "height")),
    Column("content", LargeBinary, nullable=False),
    Index("pictures_by_id", "id"),
)

# Index work, committed with the change that calls for it. It outlives the rows that it names.
outbox = Table(
    "outbox",
    metadata,
    Column("sequence", Serial, primary_key=True),
    Column("index_id", text(24), nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("action", text(8), nullable=False),
    Column("learner_id", text(32), nullable=False),
    Column("partition", Integer, nullable=False),
    Column("key", BigInteger, nullable=False),
    Column("salt", text(8), nullable=False),
    Column("vector_count", Integer, nullable=False),
    Index("outbox_by_index", "index_id", "sequence"),
    Index("outbox_by_learner", "learner_id", "index_id"),
    sqlite_autoincrement=True,
)

notes = Table(
    "notes",
    metadata,
    owner(primary_key=True),
    Column("id", text(128), primary_key=True),
    Column("text", text(), nullable=False),
    Column("source_id", text(128)),
    Column("created_at", Moment, nullable=False),
)

former_notes = Table(
    "former_notes",
    metadata,
    owner(primary_key=True),
    Column("id", text(128), primary_key=True),
    Column("text", text()),
    Column("source_id", text(128)),
    Column("created_at", Moment, nullable=False),
    Column("ended_at", Moment, nullable=False),
    Column("successor_id", text(128)),
    Column("start", Integer, nullable=False),
    Column("length", Integer, nullable=False),
)

# The records that `meno import-chroma` has given to a learner, so that a deleted one is not given again.
adoptions = Table(
    "adoptions",
    metadata,
    owner(primary_key=True),
    Column("mark", text(32), primary_key=True),
)

# Turns taken on a UTC day, by one learner or (with an empty id) by all.
usage = Table(
    "usage",
    metadata,
    Column("day", text(10), primary_key=True),
    Column("learner_id", text(32), primary_key=True),
    Column("turns", Integer, nullable=False),
)

# Against a learner's quotas. `storage` runs ahead of what they hold, and is null until it is counted.
quota_use = Table(
    "quota_use",
    metadata,
    owner(primary_key=True),
    Column("storage", BigInteger),
    # The UTC day of the other two.
    Column("day", text(10), nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in ("embedding", "import_embedding")),
)

cards = Table(
    "cards",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    Column("learner_id", text(32), nullable=False),
    Column("due", Moment),
    Column("dropped", Boolean, nullable=False),
    Column("front", text()),
    Column("back", text()),
    Index("cards_by_due", "learner_id", "due"),
)

reviews = Table(
    "reviews",
    metadata,
    Column("key", Serial, ForeignKey("cards.key", ondelete="CASCADE"), nullable=False),
    Column("reviewed_at", Moment, nullable=False),
    Column("rating", text(8), nullable=False),
    Column("answer", text(), nullable=False),
    Index("reviews_by_card", "key"),
)

problems = Table(
    "problems",
    metadata,
    owner(primary_key=True),
    Column("id", text(128), primary_key=True),
    Column("conversation_id", text(128)),
    Column("agent_type", text(16), nullable=False),
    Column("language", text(64), nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("outcome", text(8), nullable=False),
    Column("fix_id", text(128)),
    Column("struggled", Boolean, nullable=False),
    Column("project", Boolean, nullable=False),
    Column("mistake", text(100)),
    Column("concepts", JSON, nullable=False),
    *(Column(name, text(), nullable=False) for name in ("title", "task", "cause", "fix")),
    *(
        Column(name, JSON, nullable=False)
        for name in ("to_do", "done", "plans", "remarks", "reflected", "corrected")
    ),
    Index("problems_by_time", "learner_id", "updated_at"),
)

# Exchanges that are new or changed, and whose problem does not show it yet. Committed with the change.
unfiled = Table(
    "unfiled",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    Column("learner_id", text(32), nullable=False),
    # Its `problem_id` is decided, even if it is null.
    Column("grouped", Boolean, nullable=False),
    Index("unfiled_by_learner", "learner_id", "key"),
)

# Exchanges that wait for reflection. It names no learner or problem, so it follows merges and renamings.
unreflected = Table(
    "unreflected",
    metadata,
    Column("key", Serial, ForeignKey("exchanges.key", ondelete="CASCADE"), primary_key=True),
    # When it may be taken. For one that is claimed, that is when the claim lapses.
    Column("due", Moment, nullable=False),
    Column("attempts", Integer, nullable=False),
    # Names the model call that is reading it.
    Column("claim", text(32)),
    Index("unreflected_by_due", "due"),
)

attempts = Table(
    "attempts",
    metadata,
    owner(primary_key=True),
    Column("id", text(128), primary_key=True),
    Column("item", text(136), nullable=False),
    Column("kind", text(8), nullable=False),
    Column("language", text(64), nullable=False),
    Column("level", text(16), nullable=False),
    Column("concepts", JSON, nullable=False),
    *(Column(name, Moment, nullable=False) for name in ("started_at", "updated_at")),
    Column("outcome", text(8), nullable=False),
    *(Column(name, Integer, nullable=False) for name in ("failures", "hints")),
    Column("misconceptions", JSON, nullable=False),
    Column("conversation_id", text(128)),
    Column("answer", text(), nullable=False),
    Column("run", JSON(none_as_null=True)),
    Index("attempts_by_time", "learner_id", "updated_at"),
    Index("attempts_by_item", "learner_id", "item"),
)

# Where a learner says that their mastery of a concept is judged wrongly.
disputes = Table(
    "disputes",
    metadata,
    owner(primary_key=True),
    Column("language", text(64), primary_key=True),
    Column("concept", text(40), primary_key=True),
    Column("stance", text(16), nullable=False),
    Column("created_at", Moment, nullable=False),
)
