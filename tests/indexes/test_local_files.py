"""The indexes in the data directory, and what they leave there."""

import pickle
import shutil
import sqlite3
import struct
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from meno.indexes.choose import discard_unused
from meno.indexes.protocol import IndexBusyError, IndexDamagedError
from tests.support.indexes import LOCAL, SIZE, entries, entry, found, nearest, only

# Of length one exactly, so that an engine which normalises it stores the same numbers.
TELLTALE = [0.25, -0.25, -0.25, 0.25] * (SIZE // 4)


def files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def on_disk(directory):
    """As an array of floats, or as a pickled list."""
    forms = struct.pack(f"<{SIZE}f", *TELLTALE), b"".join(b"G" + struct.pack(">d", n) for n in TELLTALE)
    return any(form in path.read_bytes() for path in files(directory) for form in forms)


@only(*LOCAL)
@pytest.mark.parametrize("left", [b"", b"not a database" * 500])
def test_damaged_files_are_noticed_and_a_reset_mends_them(index, tmp_path, left):
    index.upsert(1, rows := entries(3))
    index.close()
    for path in files(tmp_path):
        path.write_bytes(left)
    with suppress(IndexDamagedError):
        index.open()
        assert index.ids(1) == set()
    index.reset()
    index.upsert(1, rows)
    assert found(index) == nearest(rows, 3)


@only(*LOCAL)
def test_files_removed_while_it_is_open_are_noticed(index, tmp_path):
    index.upsert(1, entries(3))
    index.check()
    shutil.rmtree(tmp_path)
    tmp_path.mkdir()
    with pytest.raises(IndexDamagedError):
        index.check()
    index.reset()
    assert index.ids(1) == set()


@only(*LOCAL)
def test_scrubbing_leaves_no_dropped_vector_on_disk(index, tmp_path):
    index.upsert(1, [*entries(40), entry(50, vectors=[TELLTALE])])
    index.upsert(2, entries(3, 100, partition=2))
    assert on_disk(tmp_path)
    index.drop(1)
    index.scrub()
    assert not on_disk(tmp_path)


@only("sqlite-vec", "qdrant")
def test_scrubbing_leaves_no_deleted_vector_on_disk(index, tmp_path):
    index.upsert(1, [*entries(40), secret := entry(50, vectors=[TELLTALE])])
    assert on_disk(tmp_path)
    index.delete(1, secret.row.ids)
    index.scrub()
    assert not on_disk(tmp_path)


@only(*LOCAL)
def test_a_search_does_not_wait_for_a_long_write(index):
    class Slow(list):
        def __iter__(self):
            with pytest.raises(IndexBusyError):
                found(index)
            return super().__iter__()

        def __getitem__(self, part):
            return Slow(super().__getitem__(part))

    index.upsert(1, rows := entries(2))
    index.delete(1, Slow(rows[0].row.ids))
    assert found(index) == rows[1].row.ids


@only(*LOCAL)
def test_only_the_files_of_an_index_no_longer_chosen_are_discarded(choice, index, tmp_path):
    index.upsert(1, entries(3))
    index.close()
    (ledger := tmp_path / "ledger.sqlite3").touch()
    before = files(tmp_path)
    discard_unused(tmp_path, [choice])
    assert files(tmp_path) == before
    discard_unused(tmp_path, [replace(choice, url="http://127.0.0.1:1")])
    discard_unused(tmp_path / "absent", [])
    assert files(tmp_path) == [ledger]


@only("qdrant")
def test_a_restored_qdrant_folder_cannot_run_code(index, tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    index.upsert(1, entries(1))
    index.close()
    with closing(sqlite3.connect(next(tmp_path.rglob("storage.sqlite")))) as database, database:
        database.execute("UPDATE points SET point = ?", [pickle.dumps(Planted())])
    with pytest.raises(IndexDamagedError):
        index.open()
    assert not (tmp_path / "ran").exists()
