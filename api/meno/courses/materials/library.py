"""What members may do with a course's materials. Learners know nothing of one until it is released."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import now
from meno.courses import access
from meno.courses.materials.adding import Adding
from meno.courses.materials.files import OriginalFile
from meno.courses.materials.upkeep import discard
from meno.ledger.queries import material_versions, materials
from meno.ledger.queries.material_versions import Passage
from meno.ledger.queries.materials import Material
from meno.memory.system import Memory

# The viewer shows so many passages at once.
_SHOWN = 20


@dataclass(frozen=True)
class Excerpt:
    material: Material
    passages: Sequence[Passage]


@dataclass(frozen=True)
class Reader:
    """A member of a course."""

    course_id: str
    teaches: bool

    @property
    def released_by(self) -> datetime | None:
        return None if self.teaches else now()

    def gets_file(self, material: Material) -> bool:
        return self.teaches or not material.private_file


def _one(connection: Connection, reader: Reader, material_id: str) -> Material:
    if found := materials.listed(connection, reader.course_id, reader.released_by, id=material_id):
        return found[0]
    raise NotFoundError("There is no such material. It may have been deleted or withdrawn.")


class Materials:
    def __init__(self, memory: Memory, most_bytes: int) -> None:
        self._ledger, self.most_bytes = memory.ledger, most_bytes
        self.adding = Adding(memory.ledger, memory.embedder, most_bytes)

    def reader(self, learner: str, course_id: str) -> Reader:
        with self._ledger.read() as connection:
            return Reader(course_id, access.as_member(connection, learner, course_id).role == "instructor")

    def editor(self, learner: str, course_id: str) -> Reader:
        with self._ledger.read() as connection:
            access.require_open(access.as_instructor(connection, learner, course_id))
        return Reader(course_id, teaches=True)

    def listed(self, reader: Reader) -> list[Material]:
        with self._ledger.read() as connection:
            return materials.listed(connection, reader.course_id, reader.released_by)

    def excerpt(self, reader: Reader, material_id: str, passage: int, page: int | None) -> Excerpt:
        """The passages around that one, or from that page on."""
        with self._ledger.read() as connection:
            material = _one(connection, reader, material_id)
            if page:
                passage = (
                    material_versions.first_on_page(connection, material.version, page)
                    or material.passage_count
                )
            first = (min(passage, material.passage_count) - 1) // _SHOWN * _SHOWN + 1
            shown = material_versions.passages(connection, material.version, first, first + _SHOWN - 1)
        return Excerpt(material, shown)

    def original(self, reader: Reader, material_id: str) -> tuple[Material, OriginalFile]:
        with self._ledger.read() as connection:
            material = _one(connection, reader, material_id)
        if not reader.gets_file(material):
            raise NotFoundError("Only instructors get this file. Its text can be read on its page.")
        return material, OriginalFile(self._ledger, material)

    @contextmanager
    def _writing(self, learner: str, course_id: str) -> Iterator[Connection]:
        """Only an instructor's request waits for the course's lock, and they are checked again under it."""
        with self._ledger.read() as connection:
            access.as_instructor(connection, learner, course_id)
        with self._ledger.write(course_id) as connection:
            access.as_instructor(connection, learner, course_id)
            yield connection

    def change(self, learner: str, course_id: str, material_id: str, values: dict[str, Any]) -> Material:
        """Its `name` or `release_at`. An archived course's may still be withdrawn or deleted."""
        with self._writing(learner, course_id) as connection:
            material = _one(connection, Reader(course_id, teaches=True), material_id)
            name = values.get("name", material.name)
            if name != material.name and materials.listed(connection, course_id, None, name=name):
                raise ConflictError("Another material has that name.")
            if values:
                materials.change(connection, material_id, values)
        return replace(material, **values)

    def delete(self, learner: str, course_id: str, material_id: str) -> None:
        with self._writing(learner, course_id) as connection:
            material = _one(connection, Reader(course_id, teaches=True), material_id)
            materials.remove(connection, material_id)
        discard(self._ledger, course_id, material.version)
