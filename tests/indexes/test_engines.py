"""What is peculiar to one remote engine."""

import secrets

import psycopg
import pytest
import requests

from meno.core.errors import SetupError
from meno.indexes.choose import build_index
from meno.indexes.protocol import IndexBusyError, IndexDamagedError
from meno.indexes.remote import IndexServerError
from tests.support.indexes import QUERY, entries, entry, found, hurry, ids_of, nearest, only, unit


@only("chroma-cloud")
def test_cloud_gives_its_nearest_300_when_asked_for_more(index):
    index.upsert(1, rows := [entry(1, vectors=unit(1, 310))])
    hits = found(index, limit=1000)
    assert (len(hits), hits[:5]) == (300, nearest(rows, 5))


@only("chroma-cloud")
def test_the_database_is_the_one_in_the_url_or_else_the_keys_own(open_index, cloud, chroma_server):
    name = f"school_{secrets.token_hex(4)}"
    url = f"{cloud.url}/default_tenant/{name}"
    with pytest.raises(SetupError, match=r"MENO_INDEX_URL.*no such tenant or database"):
        open_index(url=url)
    requests.post(f"{chroma_server.url}/api/v2/tenants/default_tenant/databases", json={"name": name})
    open_index(url=url).upsert(1, rows := entries(2))
    assert open_index().ids(1) == set()
    cloud.identity = {"tenant": "default_tenant", "databases": [name]}
    assert open_index().ids(1) == ids_of(rows)
    cloud.identity["databases"].append("another")
    with pytest.raises(SetupError, match="/TENANT/DATABASE"):
        open_index()


@only("dashvector")
@pytest.mark.parametrize("statuses", [False, True])
def test_dashvector_is_understood_in_both_styles_of_error(open_index, double, statuses):
    double.statuses = statuses
    with pytest.raises(SetupError, match="MENO_INDEX_KEY"):
        open_index(key="wrong")
    index = open_index()
    assert found(index) == []
    index.upsert(1, entries(2))
    double.document_code = -999
    with pytest.raises(IndexServerError, match="-999"):
        index.upsert(1, entries(2, 10))
    double.instead = 400 if statuses else 200, {"code": -2034, "message": "Too fast"}
    with pytest.raises(IndexBusyError):
        found(index)


@only("dashvector")
def test_dashvector_waits_for_lagging_writes_but_not_for_ever(choice, double):
    double.lag = 3
    index, rows = build_index(choice), entries(4)
    index.open()
    index.upsert(1, rows[2:])
    index.upsert(1, rows)
    assert found(index) == nearest(rows, 4)
    index.drop(1)
    assert found(index) == []
    index.upsert(1, rows)
    hurry(choice)
    double.lag = 10**9
    for write in (lambda: index.upsert(1, entries(1, 10)), lambda: index.drop(1)):
        with pytest.raises(IndexBusyError):
            write()
    index.close()


@only("dashvector")
def test_a_failed_dashvector_collection_is_damage_which_a_reset_mends(choice, index, double):
    index.upsert(1, entries(1))
    double.collections[choice.namespace].status = "ERROR"
    index.open()
    with pytest.raises(IndexDamagedError):
        index.ids(1)
    index.reset()
    index.upsert(1, entries(1))
    assert len(index.search(1, QUERY, None, 5)) == 1


@only("dashvector")
def test_an_earlier_dashvector_collection_keeps_its_long_hashes(choice, index, double, open_index):
    index.upsert(1, entries(1))
    index.drop(1)
    double.collections[choice.namespace].description["fields_schema"]["meno_hash"] = "LONG"
    reopened = open_index()
    reopened.upsert(1, entries(3))
    assert reopened.ids(1) == ids_of(entries(3))
    hashes = [doc["fields"]["meno_hash"] for doc in double.collections[choice.namespace].docs.values()]
    assert min(hashes) > 2**31


@only("qdrant-server")
@pytest.mark.parametrize("may_manage", [True, False])
def test_qdrant_is_asked_to_vacuum_small_segments(
    choice, index, qdrant_front, monkeypatch, caplog, may_manage
):
    monkeypatch.setattr(qdrant_front, "may_manage", may_manage)
    index.upsert(1, entries(2))
    assert len(index.ids(1)) == 2
    assert ("deleted vectors stay longer" in caplog.text) is not may_manage
    wanted = {"vacuum_min_vector_number": 100, "deleted_threshold": 0.01}
    assert qdrant_front.optimizers.get(choice.namespace) == (wanted if may_manage else None)


@only("pgvector")
def test_postgresql_names_each_right_that_is_missing(open_index, postgres):
    url, role = postgres.new_database(), f"pupil_{secrets.token_hex(4)}"
    theirs = url.replace("meno@", f"{role}@")
    with psycopg.connect(url, autocommit=True) as owner:
        for advice, fix in (
            ("Check the user", f"CREATE ROLE {role} LOGIN"),
            ("CREATE EXTENSION vector", "CREATE SCHEMA aside; CREATE EXTENSION vector SCHEMA aside"),
            ("search_path", "ALTER EXTENSION vector SET SCHEMA public"),
            ("Grant it CREATE", f"GRANT CREATE ON SCHEMA public TO {role}"),
        ):
            with pytest.raises(SetupError, match=f"MENO_INDEX_URL.*{advice}"):
                open_index(url=theirs)
            owner.execute(fix)
    open_index(url=theirs).upsert(1, rows := entries(2))
    assert open_index(url=theirs).ids(1) == ids_of(rows)


@only("pgvector")
def test_postgresql_without_pgvector_says_so(open_index, postgres):
    url = postgres.new_database()
    with psycopg.connect(url) as owner:
        owner.execute("CREATE VIEW public.pg_available_extensions AS SELECT text 'plpgsql' AS name")
    with pytest.raises(SetupError, match="has no pgvector extension"):
        open_index(url=f"{url}?options=-csearch_path%3Dpublic,pg_catalog")


@only("pgvector")
def test_a_url_that_libpq_cannot_use_is_not_taken_for_an_outage(open_index, choice):
    for url in (f"{choice.url}?sslmode=wrong", "postgresql://meno:sesame@127.0.0.1:port/meno"):
        with pytest.raises(SetupError, match=r"MENO_INDEX_URL.*must be a URL"):
            open_index(url=url)
