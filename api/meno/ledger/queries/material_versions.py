"""What one upload of a material holds: its passages, and its file in chunks."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, tuple_, update

from meno.ledger.erasure_log import note_overwrite
from meno.ledger.tables.materials import material_chunks, material_passages, material_versions, materials

_passage = material_passages.c


@dataclass(frozen=True, kw_only=True)
class Passage:
    # Counted from 1 within its material.
    number: int
    # Such as "page 3", "slide 4", "lines 10-42" or a heading.
    place: str
    page: int | None
    titles: str
    text: str

    @property
    def digest(self) -> str:
        return hashlib.blake2b(self.text.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Encoded:
    passage: Passage
    terms: bytes
    vector: bytes


_PASSAGES = select(*_passage[tuple(field.name for field in fields(Passage))])


def begin(connection: Connection, course_id: str, version: str, now: datetime) -> None:
    connection.execute(insert(material_versions).values(id=version, course_id=course_id, written_at=now))


def touch(connection: Connection, version: str, now: datetime) -> bool:
    """False if it is gone, as with its course."""
    chosen = update(material_versions).where(material_versions.c.id == version)
    return bool(connection.execute(chosen.values(written_at=now)).rowcount)


def add_passages(connection: Connection, version: str, model: str, new: Sequence[Encoded]) -> None:
    shared = {"version": version, "model": model}
    rows = [
        {
            **shared,
            **vars(one.passage),
            "digest": one.passage.digest,
            "terms": one.terms,
            "vectors": one.vector,
        }
        for one in new
    ]
    connection.execute(insert(material_passages), rows)


def add_chunk(connection: Connection, version: str, number: int, content: bytes) -> None:
    connection.execute(insert(material_chunks).values(version=version, number=number, content=content))


def chunk(connection: Connection, version: str, number: int) -> bytes | None:
    query = select(material_chunks.c.content).filter_by(version=version, number=number)
    return connection.scalars(query).first()


def passages(connection: Connection, version: str, first: int, last: int) -> list[Passage]:
    query = _PASSAGES.where(_passage.version == version, _passage.number.between(first, last))
    return [Passage(**row._asdict()) for row in connection.execute(query.order_by(_passage.number))]


def passage_count(connection: Connection, version: str) -> int:
    return connection.scalar(select(func.max(_passage.number)).where(_passage.version == version)) or 0


def first_on_page(connection: Connection, version: str, page: int) -> int | None:
    """The number of that page's first passage, or else of the next that there is."""
    query = select(func.min(_passage.number)).where(_passage.version == version, _passage.page >= page)
    return connection.scalars(query).first()


def encodings(connection: Connection, version: str, model: str) -> Iterator[tuple[bytes, bytes]]:
    """Each passage's terms and vectors, in order. The vectors are empty unless this model made them."""
    query = select(_passage.terms, _passage.vectors, _passage.model).where(_passage.version == version)
    for terms, vector, made_by in connection.execute(query.order_by(_passage.number)):
        yield terms, vector if made_by == model else b""


def known_vectors(
    connection: Connection, version: str, model: str, digests: Sequence[str]
) -> dict[tuple[str, str], bytes]:
    """By their passages' digest and titles."""
    query = select(_passage.digest, _passage.titles, _passage.vectors).filter_by(version=version, model=model)
    rows = connection.execute(query.where(_passage.digest.in_(digests)))
    return {(digest, titles): vector for digest, titles, vector in rows if vector}


def next_unembedded(
    connection: Connection, model: str, after: tuple[str, int], count: int
) -> list[tuple[str, str, Passage]]:
    """Passages with no vector of this model, each after its course and its version."""
    query = (
        _PASSAGES.add_columns(material_versions.c.course_id, _passage.version)
        .join_from(material_passages, material_versions)
        .where(or_(_passage.model != model, func.length(_passage.vectors) == 0))
        .where(tuple_(_passage.version, _passage.number) > after)
        .order_by(_passage.version, _passage.number)
    )
    rows = (row._asdict() for row in connection.execute(query.limit(count)))
    return [(row.pop("course_id"), row.pop("version"), Passage(**row)) for row in rows]


def set_vectors(connection: Connection, version: str, model: str, vectors: Mapping[int, bytes]) -> None:
    chosen = update(material_passages).where(_passage.version == version, _passage.number == bindparam("at"))
    connection.execute(chosen, [{"at": at, "model": model, "vectors": one} for at, one in vectors.items()])


def unused(connection: Connection, written_before: datetime) -> list[tuple[str, str]]:
    """The course and the id of each version that no material names."""
    query = select(material_versions.c.course_id, material_versions.c.id).where(
        material_versions.c.written_at < written_before,
        material_versions.c.id.not_in(select(materials.c.version)),
    )
    return [(course_id, version) for course_id, version in connection.execute(query)]


def remove_some(connection: Connection, version: str) -> bool:
    """A few megabytes of it, from the end. True once nothing is left."""
    note_overwrite(connection)
    for table, count in ((material_passages, 1000), (material_chunks, 16)):
        last = connection.scalar(select(func.max(table.c.number)).where(table.c.version == version))
        if last is not None and last > count:
            connection.execute(delete(table).where(table.c.version == version, table.c.number > last - count))
            return False
    connection.execute(delete(material_versions).where(material_versions.c.id == version))
    return True
