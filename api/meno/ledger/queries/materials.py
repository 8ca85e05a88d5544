"""A course's materials. Where a query takes `released_by`, None includes those that are not yet released."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, or_, select, update

from meno.documents.records import Kind
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.tables.materials import materials


@dataclass(frozen=True, kw_only=True)
class Material:
    id: str
    course_id: str
    name: str
    version: str
    revision: int = 0
    kind: Kind
    languages: Sequence[str]
    size: int
    passage_count: int
    warnings: Sequence[str]
    private_file: bool
    release_at: datetime | None
    updated_at: datetime


def is_released(moment: object) -> ColumnElement[bool]:
    return or_(materials.c.release_at.is_(None), materials.c.release_at <= moment)


_WHOLE = select(*materials.c[tuple(field.name for field in fields(Material))])
# Every turn in a course runs one of these.
_STATES = select(materials.c.version, materials.c.revision).where(
    materials.c.course_id == bindparam("course")
)
_RELEASED_STATES = _STATES.where(is_released(bindparam("moment")))


def listed(
    connection: Connection, course_id: str, released_by: datetime | None, **equal: object
) -> list[Material]:
    query = _WHOLE.filter_by(course_id=course_id, **equal).order_by(materials.c.name)
    if released_by:
        query = query.where(is_released(released_by))
    return [Material(**row._asdict()) for row in connection.execute(query)]


def states(
    connection: Connection, course_id: str, released_by: datetime | None
) -> frozenset[tuple[str, int]]:
    """Each one's version and revision. While these stay the same, so does all that a search ranks by."""
    query = _RELEASED_STATES if released_by else _STATES
    rows = connection.execute(query, {"course": course_id, "moment": released_by})
    return frozenset((version, revision) for version, revision in rows)


def add(connection: Connection, material: Material) -> None:
    connection.execute(insert(materials).values(asdict(material)))


def change(connection: Connection, material_id: str, values: dict[str, Any]) -> None:
    connection.execute(update(materials).where(materials.c.id == material_id).values(values))
    note_overwrite(connection)


def revise(connection: Connection, version: str) -> None:
    chosen = update(materials).where(materials.c.version == version)
    connection.execute(chosen.values(revision=materials.c.revision + 1))


def remove(connection: Connection, material_id: str) -> None:
    connection.execute(delete(materials).where(materials.c.id == material_id))
    note_overwrite(connection)
