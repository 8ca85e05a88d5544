"""An index on a server is shared: with Meno's other processes, and with other apps."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psycopg
import pytest
import requests
from qdrant_client import models

from meno.core.errors import SetupError
from meno.indexes.choose import build_index
from meno.indexes.remote import IndexServerError
from tests.support.dashvector import Collection
from tests.support.indexes import REMOTE, SIZE, entries, found, ids_of, nearest, only

COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"


@pytest.fixture
def plant(choice, request):
    """Makes another app's collection, and gives a function that reads how it stands."""

    def in_chroma(name):
        url = request.getfixturevalue("chroma_server").url + COLLECTIONS
        made = f"{url}/{requests.post(url, json={'name': name}).json()['id']}"
        requests.post(
            f"{made}/add", json={"ids": ["theirs"], "embeddings": [[1.0] * SIZE]}
        ).raise_for_status()
        return lambda: requests.post(f"{made}/get", json={}).json()["ids"]

    def in_postgres(name):
        def run(statement):
            with psycopg.connect(choice.url) as connection:
                return [row[0] for row in connection.execute(statement)]

        with psycopg.connect(choice.url) as connection:
            connection.execute(f"CREATE TABLE {name} AS SELECT 'theirs' AS id, 1 AS partition")
        return lambda: run(f"SELECT id FROM {name}")

    def in_qdrant(name):
        engine = request.getfixturevalue("qdrant_front").engine
        engine.create_collection(name, models.VectorParams(size=SIZE, distance="Cosine"))
        engine.upsert(name, [models.PointStruct(id=1, vector=[1.0] * SIZE, payload={"id": "theirs"})])
        return lambda: [point.payload["id"] for point in engine.scroll(name)[0]]

    def in_dashvector(name):
        collections = request.getfixturevalue("double").collections
        collections[name] = Collection({"dimension": SIZE, "fields_schema": {}}, "SERVING", {"theirs": {}})
        return lambda: list(collections[name].docs)

    return {"pgvector": in_postgres, "qdrant": in_qdrant, "dashvector": in_dashvector}.get(
        choice.kind, in_chroma
    )


@only(*REMOTE)
def test_another_apps_collection_is_refused_and_left_untouched(choice, plant):
    theirs, index = plant(choice.namespace), build_index(choice)
    for start in (index.open, index.reset):
        with pytest.raises(SetupError, match="MENO_INDEX_NAMESPACE") as refusal:
            start()
    index.close()
    assert ("meno import-chroma" in str(refusal.value)) == choice.kind.startswith("chroma")
    assert theirs() == ["theirs"]


@only("chroma-server", "qdrant-server", "dashvector")
def test_one_that_appears_later_is_not_written_to(choice, index, plant):
    theirs = plant(choice.namespace)
    for write in (
        lambda: index.upsert(1, entries(1)),
        lambda: index.delete(1, ["theirs"]),
        lambda: index.drop(1),
    ):
        with pytest.raises(SetupError):
            write()
    assert theirs() == ["theirs"]


@only("chroma-server")
def test_a_namespace_that_is_named_like_anothers_partition_is_refused(choice, index, open_index):
    index.upsert(2, entries(1, partition=2))
    with pytest.raises(SetupError, match="MENO_INDEX_NAMESPACE"):
        open_index(namespace=f"{choice.namespace}_2")


@only(*REMOTE)
def test_a_reset_spares_other_namespaces(choice, index, open_index):
    neighbour = open_index(namespace=f"{choice.namespace}_b")
    neighbour.upsert(1, rows := entries(2))
    index.upsert(1, entries(2, 10))
    index.reset()
    assert (index.ids(1), neighbour.ids(1)) == (set(), ids_of(rows))


@only(*REMOTE)
def test_a_searcher_follows_the_writer_through_a_drop_and_a_reset(index, open_index):
    searcher = open_index()
    assert found(searcher) == []
    for first, empty in enumerate((lambda: None, lambda: index.drop(1), index.reset), 1):
        empty()
        index.upsert(1, rows := entries(3, 10 * first))
        assert found(searcher) == nearest(rows, 3)
    index.reset()
    searcher.check()
    assert found(searcher) == []


@only("chroma-server")
def test_reading_creates_nothing(choice, index, chroma_server):
    assert (found(index), index.ids(1)) == ([], set())
    assert requests.get(f"{chroma_server.url}{COLLECTIONS}/{choice.namespace}").status_code == 404


@only(*REMOTE)
@pytest.mark.parametrize("made_again", [False, True])
def test_a_write_fails_once_the_server_has_lost_everything(choice, index, open_index, made_again):
    index.upsert(1, rows := entries(2))
    if choice.kind == "pgvector":
        with psycopg.connect(choice.url) as connection:
            connection.execute(f"DROP TABLE {choice.namespace}")
    else:
        open_index().reset()
    if made_again:
        open_index()
    assert found(index) == []
    with pytest.raises((IndexServerError, psycopg.Error)):
        index.upsert(1, entries(1, 10))
    index.open()
    assert index.ids(1) == set()
    index.upsert(1, rows)
    assert found(index) == nearest(rows, 2)


@only(*REMOTE)
def test_many_can_open_and_search_at_once(choice, postgres):
    # A new database, so that they also race for the extension.
    fresh = replace(choice, url=postgres.new_database()) if choice.kind == "pgvector" else choice
    indexes = [build_index(fresh) for _ in range(4)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda index: index.open(), indexes))
        indexes[0].upsert(1, rows := entries(5))
        assert list(threads.map(found, [indexes[1]] * 16)) == [nearest(rows, 5)] * 16
    for index in indexes:
        index.close()
