"""Embedded Chroma's files: what a deletion leaves in them, and how much of them each call reads or writes."""

import json
import pickle
import random
import sqlite3
from contextlib import closing

import chromadb
import numpy as np
import psutil
import pytest

from meno.indexes.chroma import checksums, embedded, watch
from meno.indexes.chroma.collections import ChromaCollections
from meno.indexes.chroma.files import DATABASE, INDEX_ID, SEAL, ChromaFiles
from meno.indexes.protocol import IndexBusyError, IndexDamagedError
from meno.indexes.sync.follower import identity
from tests.support.indexes import QUERY, entries, entry, found, ids_of, nearest, only, unit

pytestmark = only("chroma")


def signed(key, partition=1, size=256):
    """Its length is exactly one, so Chroma stores the very numbers that it is given."""
    signs = np.random.default_rng(key).choice([-1, 1], (1, size))
    return entry(key, partition=partition, vectors=signs / size**0.5)


def on_disk(directory, rows):
    """The keys of those of which even a quarter is in some file."""
    stored = b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())
    # Every number is one of two, so a search for its top byte's pattern is far quicker than for all four.
    tops = [stored[start::4] for start in range(4)]
    return {
        one.row.key
        for one in rows
        for quarter in np.split(one.vectors[0], 4)
        if any(quarter.tobytes()[3::4] in top for top in tops)
    }


def finish_opening(index):
    for calls in range(1, 1000):
        try:
            index.check()
        except IndexBusyError:
            continue
        return calls
    pytest.fail("it never opened")


@pytest.mark.parametrize("size", [256, 1024])
def test_a_deleted_vector_is_in_no_file_through_flushes_restarts_and_rebuilds(open_index, tmp_path, size):
    chance, index = random.Random(size), open_index(open_partitions=2)
    alive, gone, key = {1: [], 2: [], 3: []}, [], 0
    for step in range(60):
        partition = chance.choice([1, 1, 1, 2, 2, 3] if step % 10 == 0 else [1, 2])
        new = [signed(key := key + 1, partition, size) for _ in range(chance.choice([1, 2, 3, 30]))]
        index.upsert(partition, new)
        rows = alive[partition] = alive[partition] + new
        if step % 2:
            gone += (doomed := chance.sample(rows, min(2, len(rows))))
            index.delete(partition, sorted(ids_of(doomed)))
            alive[partition] = [one for one in rows if one.row.key not in {d.row.key for d in doomed}]
        if step == 25:
            index.close()
            index.open()
        if step == 45:
            index.drop(2)
            index.upsert(2, alive[2])
            index.scrub()
        assert not on_disk(tmp_path, gone if step % 10 == 9 else gone[-4:]), step
    assert len(on_disk(tmp_path, alive[1])) == len(alive[1])
    index.close()
    assert ChromaFiles(tmp_path).sealed_files()
    index.open()
    for partition, rows in alive.items():
        assert index.ids(partition) == ids_of(rows)
        for one in rows[::7]:
            assert index.search(partition, one.vectors[0], None, 1)[0].id == one.row.ids[0]


def test_one_dropped_partition_of_many_leaves_no_vector_and_costs_no_rewrite(index, tmp_path):
    rows = [signed(key, partition=1 + max(0, key % 12 - 6)) for key in range(260)]
    for batch in (rows[:200], rows[200:]):
        for partition in range(1, 7):
            index.upsert(partition, [one for one in batch if one.row.partition == partition])
    index.drop(1)
    assert moved_by(index.scrub)[1] < (tmp_path / DATABASE).stat().st_size / 2
    assert on_disk(tmp_path, rows) == {one.row.key for one in rows if one.row.partition != 1}


def test_searches_stay_exact_among_as_many_blanked_vectors_as_a_partition_may_hold(index):
    index.upsert(1, rows := entries(800))
    index.delete(1, sorted(ids_of(rows[::4])))
    index.close()
    index.open()
    kept = [one for place, one in enumerate(rows) if place % 4]
    assert found(index, limit=20) == nearest(kept, 20)
    assert all(index.search(1, one.vectors[0], None, 1)[0].id == one.row.ids[0] for one in kept[::3])


def test_the_index_of_an_earlier_release_is_kept_and_loses_its_deleted_vectors(open_index, tmp_path):
    with closing(chromadb.PersistentClient(tmp_path)) as client:
        earlier, rows = ChromaCollections(client, 100), [signed(key) for key in range(130)]
        earlier.upsert(1, rows)
        earlier.delete(1, sorted(ids_of(gone := [rows[3], rows[120]])))
    ChromaFiles(tmp_path).seal()
    assert on_disk(tmp_path, gone) == {3, 120}
    index = open_index()
    assert index.ids(1) == ids_of(rows) - ids_of(gone)
    index.delete(1, rows[50].row.ids)
    assert not on_disk(tmp_path, [*gone, rows[50]])


def moved_by(call):
    """The bytes that this process read and wrote meanwhile."""
    before = psutil.Process().io_counters()
    call()
    after = psutil.Process().io_counters()
    return after.read_chars - before.read_chars, after.write_chars - before.write_chars


def test_a_deletion_a_comparison_and_a_stop_cost_far_less_than_the_index_holds(index, tmp_path):
    for partition in (1, 2, 3):
        index.upsert(partition, [entry(partition, partition=partition, vectors=unit(1, 150, size=4096))])
    size = sum(path.stat().st_size for path in tmp_path.rglob("data_level0.bin"))
    index.close()
    index.open()
    assert moved_by(lambda: [index.ids(partition) for partition in (1, 2, 3)]) < (size / 10, 1)
    assert moved_by(lambda: index.delete(2, ["2-2-5a17c0de-7"]))[1] < size / 20
    assert moved_by(index.close)[0] < size / 2
    assert ChromaFiles(tmp_path).sealed_files()


def test_a_changed_segment_is_read_in_the_background_and_not_at_the_stop(index, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "_SETTLED_SECONDS", 0)
    index.upsert(1, [entry(1, vectors=unit(1, 150, size=4096))])
    index.check()
    [slots] = tmp_path.rglob("data_level0.bin")
    assert moved_by(index.close)[0] < slots.stat().st_size / 2
    assert slots in ChromaFiles(tmp_path).sealed_files()


@pytest.fixture
def large(index, tmp_path, monkeypatch):
    """Closed, and too large to be checked in one call."""
    index.upsert(1, entries(120))
    index.close()
    monkeypatch.setattr(embedded, "_CHECKED_AT_ONCE", 1)
    with closing(embedded.EmbeddedChroma(tmp_path, 4)) as next_start:
        yield next_start


def test_a_large_index_answers_nothing_until_it_is_checked_and_a_stop_meanwhile_costs_nothing(large):
    large.open()
    for call in (lambda: found(large), lambda: large.ids(1), lambda: large.upsert(1, entries(1, 500))):
        with pytest.raises(IndexBusyError):
            call()
    large.close()
    large.open()
    assert finish_opening(large) > 2
    # As the breaker does after one failed search.
    large.close()
    large.open()
    assert found(large, limit=5) == nearest(entries(120), 5)


@pytest.mark.parametrize("name", ["data_level0.bin", DATABASE])
def test_damage_that_is_found_behind_a_started_server_keeps_the_files_unopened(large, tmp_path, name):
    large.open()
    [path] = tmp_path.rglob(name)
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(IndexDamagedError):
        finish_opening(large)
    with pytest.raises(IndexDamagedError):
        found(large)
    large.reset()
    assert large.ids(1) == set()


def test_a_stop_that_is_out_of_time_seals_the_start_of_the_database(index, open_index, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "_SEALING_SECONDS", 0)
    monkeypatch.setattr(checksums, "_BLOCK_BYTES", 4096)
    index.upsert(1, rows := entries(3))
    index.close()
    assert json.loads((tmp_path / SEAL).read_text())[DATABASE][1] == 1
    index = open_index()
    assert index.ids(1) == ids_of(rows)
    index.close()
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database, database:
        database.execute("UPDATE embeddings SET embedding_id = upper(embedding_id)")
    assert ChromaFiles(tmp_path).sealed_files() is None


@pytest.mark.parametrize(
    "seal", ["", "[]", "{}", '{"chroma.sqlite3": [1, 2, 3]}', '{"../x": 0}', "[" * 100_000]
)
def test_a_seal_that_makes_no_sense_is_no_seal(index, tmp_path, seal):
    index.upsert(1, entries(1))
    index.close()
    (tmp_path / SEAL).write_text(seal)
    index.open()
    assert index.ids(1) == set()


def test_damage_to_any_of_many_segments_is_noticed_in_a_few_rounds(index, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "_SEGMENTS_A_ROUND", 1)
    for partition in (1, 2, 3):
        index.upsert(partition, entries(1, partition=partition))
    max(tmp_path.rglob("header.bin")).unlink()
    with pytest.raises(IndexDamagedError):
        for _ in range(4):
            index.check()
    index.close()
    assert not (tmp_path / SEAL).exists()


def test_a_restored_list_of_ids_cannot_run_code(tmp_path, open_index):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with closing(chromadb.PersistentClient(tmp_path)) as client:
        earlier = ChromaCollections(client, 100)
        earlier.upsert(1, rows := entries(100))
        earlier.delete(1, rows[0].row.ids)
    next(tmp_path.rglob("*.pickle")).write_bytes(pickle.dumps(Planted()))
    ChromaFiles(tmp_path).seal()
    assert open_index().search(1, QUERY, None, 1) == []
    assert not (tmp_path / "ran").exists()


def test_maintenance_knows_it_by_the_name_that_the_ledger_gives_it(index):
    assert identity(index) == INDEX_ID
