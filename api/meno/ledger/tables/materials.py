"""The tables of a course's materials."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table

from meno.ledger.tables.columns import Moment, metadata, text
from meno.ledger.tables.courses import of_course


def _of_version() -> Column[str]:
    return Column(
        "version", text(32), ForeignKey("material_versions.id", ondelete="CASCADE"), primary_key=True
    )


# One upload of one file. It is written in many small transactions, and shows only once a material names it.
material_versions = Table(
    "material_versions",
    metadata,
    Column("id", text(32), primary_key=True),
    of_course(),
    # Its upload's latest write, by which one that was cut off is known.
    Column("written_at", Moment, nullable=False),
    Index("material_versions_by_course", "course_id"),
)

materials = Table(
    "materials",
    metadata,
    Column("id", text(32), primary_key=True),
    of_course(),
    Column("name", text(), nullable=False),
    Column("version", text(32), nullable=False),
    # Counts the changes to its version's vectors, for caches to follow.
    Column("revision", Integer, nullable=False),
    Column("kind", text(16), nullable=False),
    # The programming languages that it is in, or about.
    Column("languages", JSON, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("passage_count", Integer, nullable=False),
    Column("warnings", JSON, nullable=False),
    # The file holds speaker notes or hidden slides, so only instructors get it.
    Column("private_file", Boolean, nullable=False),
    Column("release_at", Moment),
    Column("updated_at", Moment, nullable=False),
    Index("materials_by_name", "course_id", "name", unique=True),
)

# In order, they are the material's whole text.
material_passages = Table(
    "material_passages",
    metadata,
    _of_version(),
    Column("number", Integer, primary_key=True, autoincrement=False),
    # Of its page, slide or cell.
    Column("page", Integer),
    Column("digest", text(16), nullable=False),
    Column("model", text(200), nullable=False),
    Column("terms", LargeBinary, nullable=False),
    # The snapshot leaves out columns of this name. After a recovery it is empty, and is made again.
    Column("vectors", LargeBinary, nullable=False),
    Column("place", text(), nullable=False),
    # The material's title and the headings above it.
    Column("titles", text(), nullable=False),
    Column("text", text(), nullable=False),
    Index("material_passages_by_digest", "version", "digest"),
)

# The original file, in chunks, so that no commit, snapshot record or download holds much of it at once.
material_chunks = Table(
    "material_chunks",
    metadata,
    _of_version(),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)
