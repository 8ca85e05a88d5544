"""Validates a whole file before any of it is imported, and keeps its records on disk until then."""

import json
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Self

from pydantic import ValidationError

from meno.core.errors import InvalidError, StorageError
from meno.core.fields import first_fault
from meno.core.records import MAX_RECORDS, Record
from meno.ledger.learner_data import DECLARED
from meno.ledger.learner_data.problems import PROBLEMS
from meno.ledger.records import opaque
from meno.transfer.readers import Field, Item
from meno.transfer.records import ExchangeRecord, ImportFile

EXCHANGES = "exchanges"
# A batch is one transaction, which others' writes wait for. These keep it to about a tenth of a second.
_BATCH_RECORDS, _BATCH_CHARS = 100, 400_000

_LISTS: dict[str, tuple[type[Record], int]] = {
    **{data.name: (data.record, data.most) for data in DECLARED},
    EXCHANGES: (ExchangeRecord, MAX_RECORDS),
}
# Of the records of these that share an id, the last stays.
_FOUND_BY_ID = {data.name for data in DECLARED if data.arrives_with or data.require_room}
_FIELD_NAMES = {name.replace("_", ""): name for name in ImportFile.model_fields}
# Of several faults, the first in this order is reported, wherever they lie in the file.
_REPEATED_ID = "repeated id"
_FAULT_ORDER = (*ImportFile.model_fields, _REPEATED_ID)


class CheckedFile:
    """Raises `InvalidError` unless all of it can be imported. Close it afterwards."""

    def __init__(self, fields: Iterable[Field]) -> None:
        # With an empty name, SQLite keeps 2 MB in memory and the rest in a file that it unlinks at once.
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._faults: dict[str, InvalidError] = {}
        self.exchange_count = 0
        try:
            self._database.executescript("PRAGMA journal_mode=OFF; PRAGMA secure_delete=OFF; BEGIN")
            for name in _LISTS:
                self._database.execute(f"CREATE TABLE {name} (id TEXT UNIQUE, document TEXT)")
            self._database.execute("CREATE TABLE texts (id TEXT PRIMARY KEY, digest TEXT) WITHOUT ROWID")
            # The file, with every list left empty.
            self.outline = self._read(fields)
            self._database.execute("COMMIT")
        except sqlite3.OperationalError as error:
            self.close()
            raise StorageError(f"The server cannot write a temporary file: {error}.") from error
        except BaseException:
            self.close()
            raise

    @classmethod
    def of(cls, file: ImportFile) -> Self:
        given = ((name, getattr(file, name)) for name in file.model_fields_set)
        return cls((name, map(Item, value) if name in _LISTS else value) for name, value in given)

    @property
    def is_filed(self) -> bool:
        """Whether it brings its problems, as an export does, so that none are worked out from its exchanges."""
        return PROBLEMS.name in self.outline.model_fields_set

    def whole(self) -> ImportFile:
        given = self.outline.model_fields_set & _LISTS.keys()
        return self.outline.model_copy(update={name: list(self.records(name)) for name in given})

    def close(self) -> None:
        self._database.close()

    def records(self, name: str) -> Iterator[Any]:
        for (document,) in self._database.execute(f"SELECT document FROM {name} ORDER BY rowid"):
            yield _record(name, document)

    def ids(self, name: str) -> list[str]:
        return [found for (found,) in self._database.execute(f"SELECT id FROM {name}")]

    def find(self, name: str, record_id: str | None) -> Any:
        row = self._database.execute(f"SELECT document FROM {name} WHERE id = ?", [record_id]).fetchone()
        return row and _record(name, row[0])

    def batches(self, name: str) -> Iterator[list[Any]]:
        """In the file's order. The size of an exchange includes what arrives with it."""
        batch: list[Any] = []
        size = 0
        for (document,) in self._database.execute(f"SELECT document FROM {name} ORDER BY rowid"):
            batch.append(record := _record(name, document))
            size += len(document) + (self._size_with(record) if name == EXCHANGES else 0)
            if len(batch) == _BATCH_RECORDS or size >= _BATCH_CHARS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _size_with(self, exchange: ExchangeRecord) -> int:
        return sum(
            size
            for data in DECLARED
            if data.arrives_with
            for (size,) in self._database.execute(
                f"SELECT length(document) FROM {data.name} WHERE id = ?",
                [getattr(exchange, data.arrives_with)],
            )
        )

    def _read(self, fields: Iterable[Field]) -> ImportFile:
        outline: dict[str, object] = {}
        for given, value in fields:
            name = _FIELD_NAMES.get("".join(filter(str.isalnum, given.lower())))
            if name in _LISTS:
                self._forget(name)
            if isinstance(value, Iterator):
                if name in _LISTS:
                    self._keep(name, value)
                deque(value, maxlen=0)
                value = []
            if name:
                outline[name] = value
        try:
            checked = ImportFile.model_validate(outline)
        except ValidationError as error:
            fault = first_fault(error)
            self._faults.setdefault(fault.field, fault)
        if self._faults:
            raise self._faults[min(self._faults, key=_FAULT_ORDER.index)]
        return checked

    def _forget(self, name: str) -> None:
        """Of two fields with one name, the later counts."""
        self._database.execute(f"DELETE FROM {name}")
        self._faults.pop(name, None)
        if name == EXCHANGES:
            self._database.execute("DELETE FROM texts")
            self._faults.pop(_REPEATED_ID, None)
            self.exchange_count = 0

    def _keep(self, name: str, items: Iterator[Item]) -> None:
        """It reads on after a fault, since broken JSON or a newer version is the likelier cause."""
        model, most = _LISTS[name]
        for position, item in enumerate(items):
            if position == most:
                raise self._faults.get(name) or InvalidError(name, f"list should have at most {most} items")
            if name in self._faults:
                continue
            try:
                record: Any = model.model_validate(item.value)
            except ValidationError as error:
                fault = first_fault(error, f"{name}[{position}]")
                place = f" ({item.place})" if item.place else ""
                self._faults[name] = InvalidError(fault.field, fault.reason + place)
                continue
            self._database.execute(
                f"REPLACE INTO {name} VALUES (?, ?)",
                [record.id if name in _FOUND_BY_ID else None, record.model_dump_json(exclude_unset=True)],
            )
            if name == EXCHANGES:
                self._count_exchange(record)

    def _count_exchange(self, record: ExchangeRecord) -> None:
        if record.id:
            digest = opaque(record.question, record.answer)
            self._database.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", [record.id, digest])
            (first,) = self._database.execute("SELECT digest FROM texts WHERE id = ?", [record.id]).fetchone()
            if first != digest:
                field = f"{EXCHANGES}[{self.exchange_count}].id"
                self._faults.setdefault(
                    _REPEATED_ID, InvalidError(field, "an earlier record has this id and other text")
                )
        self.exchange_count += 1


def _record(name: str, document: str) -> Any:
    """Of the model that its list has."""
    return _LISTS[name][0].model_validate(json.loads(document))
