"""What every index promises, whichever engine is behind it."""

import numpy as np
import pytest

from meno.indexes.choose import build_index
from meno.indexes.protocol import IndexDamagedError, Scope
from tests.support.indexes import QUERY, SIZE, entries, entry, found, ids_of, nearest, unit
from tests.support.server import eventually


def test_a_new_index_is_empty_and_takes_every_call(index):
    index.check()
    index.upsert(1, [])
    index.delete(1, ["1-1-5a17c0de-0"])
    index.drop(2)
    index.scrub()
    assert (found(index), found(index, Scope("ada"), partition=3), index.ids(1)) == ([], [], set())


def test_filters_hold_learners_modes_languages_and_partitions_apart(index):
    odd = "c++ 'x' \" or 1=1 \\ 日本語"
    plain, strict = entry(1), entry(2, agent_type="strict")
    other_language, both = entry(3, language=odd), entry(4, agent_type="strict", language=odd)
    bobs, elsewhere = entry(5, "bob"), entry(6, partition=2)
    index.upsert(1, [plain, strict, other_language, both, bobs])
    index.upsert(2, [elsewhere])
    for scope, expected in {
        None: [plain, strict, other_language, both, bobs],
        Scope("ada"): [plain, strict, other_language, both],
        Scope("ada", "strict"): [strict, both],
        Scope("ada", language=odd): [other_language, both],
        Scope("ada", "normal", "python"): [plain],
        Scope("ada", "strict", odd): [both],
        Scope("bob", "normal", "python"): [bobs],
        Scope("bob", "strict"): [],
        Scope("ad"): [],
    }.items():
        assert found(index, scope) == nearest(expected, 100), scope
    assert found(index, Scope("ada"), partition=2) == elsewhere.row.ids


def test_similarity_is_the_cosine_and_the_nearest_come_first(index):
    x, y = np.eye(SIZE, dtype=np.float32)[:2]
    pieces = entry(1, vectors=[y, -x, x, 0.6 * x + 0.8 * y])
    index.upsert(1, [pieces])
    hits = index.search(1, x, Scope("ada"), 10)
    assert [hit.id for hit in hits] == [pieces.row.ids[n] for n in (2, 3, 0, 1)]
    assert [hit.similarity for hit in hits] == pytest.approx([1, 0.6, 0, -1], abs=1e-4)
    assert index.search(1, x, Scope("ada"), 2) == hits[:2]


def test_a_repeated_upsert_adds_only_what_is_new(index):
    rows = entries(6)
    index.upsert(1, rows[3:])
    index.upsert(1, rows)
    assert found(index) == nearest(rows, 100)
    assert index.ids(1) == ids_of(rows)


def test_deleted_rows_go_and_unknown_ids_are_ignored(index):
    rows = entries(6)
    index.upsert(1, rows)
    index.delete(1, [])
    index.delete(1, [*ids_of(rows[:2]), "99-1-5a17c0de-0"])
    eventually(lambda: index.ids(1) == ids_of(rows[2:]))
    assert found(index) == nearest(rows[2:], 100)


def test_a_dropped_partition_is_empty_alone_and_can_be_refilled(index):
    first, second = entries(3), entries(3, 10, partition=2)
    index.upsert(1, first)
    index.upsert(2, second)
    assert found(index)
    index.drop(1)
    index.scrub()
    assert (found(index), index.ids(1), index.ids(2)) == ([], set(), ids_of(second))
    index.upsert(1, first)
    assert found(index) == nearest(first, 100)


def test_another_size_of_vector_is_damage_which_a_reset_mends(index, open_index):
    index.upsert(1, entries(2))
    index.upsert(2, entries(2, 10, partition=2))
    index.close()
    index, wider = open_index(), entry(5, vectors=unit(5, size=2 * SIZE))
    with pytest.raises(IndexDamagedError):
        index.upsert(1, [wider])
    index.reset()
    assert index.ids(1) == index.ids(2) == set()
    index.upsert(1, [wider])
    assert [hit.id for hit in index.search(1, wider.vectors[0], None, 5)] == wider.row.ids


def test_rows_outlast_closing_and_one_never_opened_can_close_or_reset(choice, index):
    build_index(choice).close()
    index.upsert(1, rows := entries(3))
    index.close()
    index.close()
    index.open()
    assert found(index) == nearest(rows, 100)
    index.close()
    unopened = build_index(choice)
    unopened.reset()
    assert unopened.ids(1) == set()
    unopened.close()


def test_batches_past_the_engines_limit_and_a_small_learner_among_large_ones(choice, index):
    # Past Chroma's 5,461 in a write, and the others' writes, pages and deletes. Local Qdrant has no limit.
    each = 2800 if choice.kind == "chroma" else 160 if choice.kind == "qdrant" and choice.local else 1050
    large = [entry(n, f"large{n}", vectors=unit(n, each) / 4 + QUERY) for n in (1, 2)]
    small = entries(3, 10, learner="small")
    index.upsert(1, large + small)
    assert index.ids(1) == ids_of(large + small)
    for scope in (Scope("small"), Scope("small", "normal", "python")):
        assert found(index, scope, 5) == nearest(small, 5)
    assert len(found(index, None, 10_000)) >= 300
    index.delete(1, sorted(ids_of(large)))
    assert eventually(lambda: index.ids(1) == ids_of(small))


def test_vectors_too_long_for_one_request_or_one_page_are_stored(index):
    long = entry(1, vectors=unit(1, 40, size=4096))
    index.upsert(1, [long])
    assert index.search(1, long.vectors[7], Scope("ada"), 1)[0].id == long.row.ids[7]


def test_it_says_where_it_is_and_what_it_is_bad_at(choice):
    index = build_index(choice)
    assert (index.name, index.place == "") == (choice.kind, choice.local)
    assert index.slow_filters == index.marks_deleted == choice.kind.startswith("chroma")
