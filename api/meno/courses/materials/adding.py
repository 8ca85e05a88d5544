"""Adds an upload's files to a course. Each is written out of sight, and then takes its name in one commit."""

import os
import threading
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import IO, Literal

from sqlalchemy import Connection

from meno.core.errors import ConflictError, InvalidError, NotFoundError, StorageError
from meno.core.fields import now
from meno.courses import access
from meno.courses.materials.encoding import AT_ONCE, NOTE_PASSAGES, keywords_of, vectors_of
from meno.courses.materials.files import CHUNK_BYTES
from meno.courses.materials.names import MOST_NAME_CHARS
from meno.courses.materials.passages import cut
from meno.courses.materials.reading import read_material
from meno.courses.materials.unpacking import Member, Upload
from meno.courses.materials.upkeep import discard
from meno.documents import Document, UnreadableError
from meno.documents.records import megabytes
from meno.documents.zips import ZipLimitError
from meno.ledger.database import Ledger, batches
from meno.ledger.queries import material_versions, materials
from meno.ledger.queries.material_versions import Encoded, Passage
from meno.ledger.queries.materials import Material
from meno.ledger.records import new_id
from meno.search.conversation_language import languages_in
from meno.search.embedding import Embedder

# For one course. So many passages are about 5,000 pages, and take 20 MB of memory while they are searched.
MOST_MATERIALS, MOST_PASSAGES = 1000, 20_000
_CHUNKS_AT_ONCE = 4
# A material is about the languages of a sample of its passages, but for those that it names only in passing.
_SAMPLED_PASSAGES, _IN_PASSING = 100, 0.2
_WITHHELD = "Its speaker notes, hidden slides or comments were left out, and only instructors get the file."


@dataclass(frozen=True)
class Progress:
    name: str
    # What is counted: pages, then passages, then bytes. `total` is 0 while it is not known.
    stage: Literal["reading", "indexing", "storing"]
    done: int
    total: int
    # Its place among the upload's files, from 1.
    file: int = 1
    files: int = 1


@dataclass
class Outcome:
    """Grows as the upload goes on."""

    added: list[Material] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    # Each a name and the reason.
    failed: list[tuple[str, str]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Order:
    instructor: str
    course_id: str
    # None keeps that of a material that is replaced.
    release_at: datetime | None = None


def _languages(document: Document, passages: Sequence[Passage]) -> list[str]:
    sample = passages[:: 1 + len(passages) // _SAMPLED_PASSAGES]
    votes = Counter(language for one in sample for language in languages_in(f"{one.titles}\n{one.text}"))
    found = {language for language, count in votes.items() if count >= _IN_PASSING * max(votes.values())}
    return sorted(found | ({document.language} if document.language else set()))


class Adding:
    def __init__(self, ledger: Ledger, embedder: Embedder, most_bytes: int) -> None:
        self._ledger, self._embedder, self._most_bytes = ledger, embedder, most_bytes
        # However many uploads run, they embed on one core, and leave the others to chats.
        self._embedding = threading.Lock()

    def add(self, order: Order, name: str, source: IO[bytes], outcome: Outcome) -> Generator[Progress]:
        """Raises if nothing could be added. Closing it early keeps the files that were finished."""
        with Upload() as upload:
            try:
                upload.receive(name, source)
            except (UnreadableError, ZipLimitError) as error:
                raise InvalidError("file", str(error)) from None
            outcome.skipped += upload.skipped
            outcome.failed += upload.faults
            for number, member in enumerate(upload.members, 1):
                try:
                    with closing(self._add_one(order, member, outcome)) as steps:
                        yield from (replace(step, file=number, files=len(upload.members)) for step in steps)
                except (UnreadableError, ConflictError) as error:
                    if not upload.is_zip:
                        raise (
                            error if isinstance(error, ConflictError) else InvalidError("file", str(error))
                        ) from None
                    outcome.failed.append((member.name, str(error)))
        if not outcome.added:
            why = " ".join(f"{name}: {reason}" for name, reason in outcome.failed[:3])
            raise InvalidError("file", f"This zip has no file that can be added. {why}".strip())

    def _add_one(self, order: Order, member: Member, outcome: Outcome) -> Generator[Progress]:
        if len(name := member.name) > MOST_NAME_CHARS:
            raise UnreadableError("too_large", f"Its name is longer than {MOST_NAME_CHARS} characters.")
        with member.opened() as descriptor:
            size = os.fstat(descriptor).st_size
            with self._ledger.read() as connection:
                self._admit(connection, order, name, size, 0)
            document = yield from read_material(name, descriptor, partial(Progress, name, "reading"))
            passages = list(cut(name, document))
            new = Material(
                id=new_id(),
                course_id=order.course_id,
                name=name,
                version=new_id(),
                kind=document.kind,
                languages=_languages(document, passages),
                size=size,
                passage_count=len(passages),
                warnings=[*document.warnings, *[_WITHHELD] * document.withheld],
                private_file=document.withheld,
                release_at=order.release_at,
                updated_at=now(),
            )
            del document
            with self._ledger.write(order.course_id) as connection:
                old = self._admit(connection, order, name, size, len(passages))
                material_versions.begin(connection, order.course_id, new.version, now())
            try:
                yield from self._write_passages(new, passages, old)
                yield from self._write_file(new, descriptor)
                self._publish(order, new, outcome)
            except BaseException:
                self._discard_if_unused(order.course_id, new.version)
                raise

    def _admit(
        self, connection: Connection, order: Order, name: str, size: int, count: int
    ) -> Material | None:
        """Returns the material that it would replace."""
        access.require_open(access.as_instructor(connection, order.instructor, order.course_id))
        present = materials.listed(connection, order.course_id, None)
        others = [one for one in present if one.name != name]
        for taken, most, limit in (
            (len(others) + 1, MOST_MATERIALS, f"{MOST_MATERIALS:,} materials"),
            (
                sum(one.size for one in others) + size,
                self._most_bytes,
                f"{megabytes(self._most_bytes)} of files",
            ),
            (sum(one.passage_count for one in others) + count, MOST_PASSAGES, f"{MOST_PASSAGES:,} passages"),
        ):
            if taken > most:
                raise ConflictError(
                    f"A course can hold {limit}, and this would pass that. Delete some first."
                )
        return next((one for one in present if one.name == name), None)

    @contextmanager
    def _writing(self, new: Material) -> Iterator[Connection]:
        with self._ledger.write(new.course_id) as connection:
            if not material_versions.touch(connection, new.version, now()):
                raise NotFoundError("The course was deleted, or the upload stood still for too long.")
            yield connection

    def _write_passages(
        self, new: Material, passages: Sequence[Passage], old: Material | None
    ) -> Iterator[Progress]:
        """Those that a replacement leaves as they were keep their vectors."""
        model, is_note = self._embedder.model, len(passages) <= NOTE_PASSAGES
        for batch in batches(passages, AT_ONCE):
            yield Progress(new.name, "indexing", batch[0].number - 1, len(passages))
            vectors = {}
            if old and is_note == (old.passage_count <= NOTE_PASSAGES):
                with self._ledger.read() as connection:
                    digests = [one.digest for one in batch]
                    vectors = material_versions.known_vectors(connection, old.version, model, digests)
            fresh = {key: one for one in batch if (key := (one.digest, one.titles)) not in vectors}
            with self._embedding:
                made = vectors_of(self._embedder, list(fresh.values()), is_note=is_note)
            vectors.update(zip(fresh, made, strict=True))
            rows = [Encoded(one, keywords_of(one), vectors[one.digest, one.titles]) for one in batch]
            with self._writing(new) as connection:
                material_versions.add_passages(connection, new.version, model, rows)

    def _write_file(self, new: Material, descriptor: int) -> Iterator[Progress]:
        for starts in batches(range(0, new.size, CHUNK_BYTES), _CHUNKS_AT_ONCE):
            yield Progress(new.name, "storing", starts[0], new.size)
            chunks = {start // CHUNK_BYTES: os.pread(descriptor, CHUNK_BYTES, start) for start in starts}
            with self._writing(new) as connection:
                for number, content in chunks.items():
                    material_versions.add_chunk(connection, new.version, number, content)

    def _publish(self, order: Order, new: Material, outcome: Outcome) -> None:
        with self._writing(new) as connection:
            # Checked again: much may have changed while a book was embedded.
            if old := self._admit(connection, order, new.name, new.size, new.passage_count):
                new = replace(new, id=old.id, release_at=order.release_at or old.release_at)
                materials.change(connection, old.id, asdict(new))
            else:
                materials.add(connection, new)
        outcome.added.append(new)
        if old:
            outcome.replaced.append(new.id)
            self._discard_if_unused(order.course_id, old.version)

    def _discard_if_unused(self, course_id: str, version: str) -> None:
        """A commit that seemed to fail may have gone through. What cannot be done now is left to the upkeep."""
        with suppress(StorageError):
            with self._ledger.read() as connection:
                is_used = materials.listed(connection, course_id, None, version=version)
            if not is_used:
                discard(self._ledger, course_id, version)
