"""`choice` is one empty index of each kind in turn. A test narrows them with `only`."""

import secrets
from contextlib import ExitStack
from dataclasses import replace

import pytest

from meno.indexes.choose import build_index
from meno.settings.stores import IndexChoice
from tests.support import chroma_cloud, dashvector
from tests.support.indexes import EVERY
from tests.support.qdrant_front import QdrantFront


@pytest.fixture
def cloud(chroma_server):
    with chroma_cloud.CloudProxy(chroma_server.url) as proxy:
        yield proxy


@pytest.fixture
def double():
    with dashvector.DashVectorDouble() as server:
        yield server


@pytest.fixture(scope="session")
def qdrant_front():
    with QdrantFront() as server:
        yield server


@pytest.fixture(scope="session")
def vector_database(postgres):
    return postgres.new_database(pgvector=True)


@pytest.fixture(params=EVERY)
def choice(request, tmp_path):
    kind, url, key, fixture = request.param, None, None, request.getfixturevalue
    match kind:
        case "chroma-server":
            kind, url = "chroma", fixture("chroma_server").url
        case "chroma-cloud":
            url, key = fixture("cloud").url, chroma_cloud.KEY
        case "pgvector":
            url = fixture("vector_database")
        case "qdrant-server":
            kind, url, key = "qdrant", fixture("qdrant_front").url, fixture("qdrant_front").key
        case "dashvector":
            url, key = fixture("double").url, dashvector.KEY
    namespace = f"test_{secrets.token_hex(6)}"
    return IndexChoice(kind=kind, directory=tmp_path, url=url, key=key, namespace=namespace, timeout=20)


@pytest.fixture
def open_index(choice):
    """Each call stands for another process, or for another start."""
    with ExitStack() as stack:

        def open_it(**changes):
            index = build_index(replace(choice, **changes))
            stack.callback(index.close)
            index.open()
            return index

        yield open_it


@pytest.fixture
def index(open_index):
    return open_index()
