"""The tables of a course's materials."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def _texts(length: int | None, *names: str) -> list[sa.Column[Any]]:
    kind = (sa.String(length) if length else sa.Text()).with_variant(sa.Text(collation="C"), "postgresql")
    return _required(kind, *names)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _of_course(table: str, *columns: sa.Column[Any]) -> None:
    course = sa.ForeignKeyConstraint(["course_id"], ["courses.id"], ondelete="CASCADE")
    op.create_table(table, *_texts(32, "id", "course_id"), *columns, sa.PrimaryKeyConstraint("id"), course)


def _of_version(table: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        table,
        *_texts(32, "version"),
        *_required(sa.Integer(), "number"),
        *columns,
        sa.PrimaryKeyConstraint("version", "number"),
        sa.ForeignKeyConstraint(["version"], ["material_versions.id"], ondelete="CASCADE"),
    )


def upgrade() -> None:
    _of_course("material_versions", *_required(sa.BigInteger(), "written_at"))
    op.create_index("material_versions_by_course", "material_versions", ["course_id"])
    _of_course(
        "materials",
        *_texts(None, "name"),
        *_texts(32, "version"),
        *_required(sa.Integer(), "revision"),
        *_texts(16, "kind"),
        *_required(sa.JSON(), "languages"),
        *_required(sa.BigInteger(), "size"),
        *_required(sa.Integer(), "passage_count"),
        *_required(sa.JSON(), "warnings"),
        *_required(sa.Boolean(), "private_file"),
        sa.Column("release_at", sa.BigInteger()),
        *_required(sa.BigInteger(), "updated_at"),
    )
    op.create_index("materials_by_name", "materials", ["course_id", "name"], unique=True)
    _of_version(
        "material_passages",
        sa.Column("page", sa.Integer()),
        *_texts(16, "digest"),
        *_texts(200, "model"),
        *_required(sa.LargeBinary(), "terms", "vectors"),
        *_texts(None, "place", "titles", "text"),
    )
    op.create_index("material_passages_by_digest", "material_passages", ["version", "digest"])
    _of_version("material_chunks", *_required(sa.LargeBinary(), "content"))
