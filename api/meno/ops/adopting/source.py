"""Reads another app's Chroma collection from a copy, because merely opening a directory writes to it."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chromadb
from chromadb.config import Settings

from meno.core.errors import SetupError
from meno.indexes.chroma.files import DATABASE
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.runtime.reporting import Progress

_PAGE = 2000


@dataclass(frozen=True)
class SourceRecord:
    id: str
    document: str
    metadata: Mapping[str, object]


@dataclass(frozen=True)
class Source:
    # Chroma's id for the collection, which stays the same when its directory is moved or copied.
    id: str
    records: list[SourceRecord]


def _database_files(directory: Path) -> dict[Path, tuple[int, int]]:
    paths = (directory / f"{DATABASE}{suffix}" for suffix in ("", "-wal", "-journal"))
    return {path: ((s := path.stat()).st_size, s.st_mtime_ns) for path in paths if path.exists()}


def _copy_database(directory: Path, copy: Path) -> None:
    """The vector files stay behind: they are of no use here, and a torn one can crash Chroma."""
    if (directory / LEDGER_FILE).exists():
        raise SetupError(f"{directory} is Meno's own data. Move it with `meno backup` and `meno restore`.")
    before = _database_files(directory)
    if directory / DATABASE not in before:
        raise SetupError(f"{directory} holds no {DATABASE}. Name a directory written by Chroma 0.4 or later.")
    for path in before:
        shutil.copyfile(path, copy / path.name)
    if _database_files(directory) != before:
        raise SetupError(f"{directory} changed while it was read. Stop the app that writes to it.")


def _read(client: Any, name: str, progress: Progress) -> Source:
    names = sorted(collection.name for collection in client.list_collections())
    if name not in names:
        raise SetupError(f"--collection: there is none named {name}. Found: {', '.join(names) or 'none'}.")
    # The embedding function that a collection names is code of the source's choosing. `get` never builds it.
    collection = client.get_collection(name, embedding_function=None)
    total = collection.count()
    records: list[SourceRecord] = []
    for offset in range(0, total, _PAGE):
        page = collection.get(include=["documents", "metadatas"], limit=_PAGE, offset=offset)
        rows = zip(page["ids"], page["documents"], page["metadatas"], strict=True)
        records += (SourceRecord(key, document or "", metadata or {}) for key, document, metadata in rows)
        progress("Reading", len(records), total)
    return Source(str(collection.id), records)


def read_source(directory: Path, collection: str, progress: Progress) -> Source:
    with tempfile.TemporaryDirectory(prefix="meno-import-") as copy:
        try:
            _copy_database(directory, Path(copy))
        except OSError as error:
            raise SetupError(f"Cannot copy {directory} to {copy}: {error.strerror}.") from None
        try:
            client: Any = chromadb.PersistentClient(
                copy, Settings(anonymized_telemetry=False, _env_file=None)
            )
            try:
                return _read(client, collection, progress)
            finally:
                client.close()
        except (SetupError, KeyboardInterrupt, SystemExit):
            raise
        # A panic in Chroma's native code is no `Exception`.
        except BaseException as error:
            raise SetupError(f"Chroma cannot read {directory / DATABASE}: {error}") from error
