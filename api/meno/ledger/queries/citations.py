"""Passages as they are cited, and as a transcript finds them again from references that hold no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from meno.ledger.database import batches
from meno.ledger.queries.materials import is_released
from meno.ledger.tables.courses import members
from meno.ledger.tables.materials import material_passages, materials

# A material's id, a passage's number, and the digest that finds it again once the material is replaced.
Reference = str


@dataclass(frozen=True, kw_only=True)
class Citation:
    # Its name.
    material: str
    place: str
    text: str
    # The address of the page that shows it.
    link: str
    reference: Reference


_passage = material_passages.c
_CITED = select(
    *materials.c["name", "course_id", "id"], *_passage["place", "text", "number", "digest"]
).join_from(materials, material_passages, materials.c.version == _passage.version)
_AT = _CITED.where(
    materials.c.course_id == bindparam("course"),
    _passage.version == bindparam("version"),
    _passage.number == bindparam("number"),
)
_RELEASED_AT = _AT.where(is_released(bindparam("moment")))


def _citation(row: Row[*tuple[Any, ...]]) -> Citation:
    return Citation(
        material=row.name,
        place=row.place,
        text=row.text,
        link=f"/courses/{row.course_id}/materials/{row.id}?passage={row.number}#cited",
        reference=f"{row.id}:{row.number}:{row.digest}",
    )


def at(
    connection: Connection, course_id: str, version: str, number: int, released_by: datetime | None
) -> Citation | None:
    values = {"course": course_id, "version": version, "number": number, "moment": released_by}
    row = connection.execute(_RELEASED_AT if released_by else _AT, values).first()
    return _citation(row) if row else None


def shown_again(
    connection: Connection, learner: str, references: Sequence[Reference], now: datetime
) -> list[Citation | None]:
    """One for each reference, as it is named and placed today.

    None stands for one that is deleted, withdrawn or rewritten, or whose course the learner has left.
    """
    readable = _CITED.join(members, members.c.course_id == materials.c.course_id).where(
        members.c.learner_id == learner, is_released(now)
    )
    found: list[Citation | None] = []
    for batch in batches(references, 200):
        parts = [reference.split(":") for reference in batch]
        material_ids, _, digests = map(set, zip(*parts, strict=True))
        query = readable.where(materials.c.id.in_(material_ids), _passage.digest.in_(digests))
        present = connection.execute(query).all()
        for material_id, number, digest in parts:
            # Several pages may have the same text.
            same = [row for row in present if (row.id, row.digest) == (material_id, digest)]
            distances = [abs(row.number - int(number)) for row in same]
            found.append(_citation(same[distances.index(min(distances))]) if same else None)
    return found
