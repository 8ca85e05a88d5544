import os

import pytest
from hypothesis import settings as hypothesis_settings

from meno.memory.embedding import OnnxEmbedder
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.daemons import ChromaServer, Postgres, Redis
from tests.support.learner import Learner
from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import Server, clean_environment

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# A developer's own keys and settings must not reach a test.
for name in os.environ.keys() - clean_environment().keys():
    del os.environ[name]


@pytest.fixture(scope="session")
def embedder():
    return OnnxEmbedder()


@pytest.fixture(scope="session")
def llm_server():
    with ScriptedLLM() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def chroma_server():
    with ChromaServer() as server:
        yield server


@pytest.fixture
def llm(llm_server):
    llm_server.reset()
    return llm_server


@pytest.fixture
def open_service(tmp_path, embedder, llm):
    """Opens the service on one data directory, as often as a test stops and starts it."""
    opened = []

    def open_it(embedder=embedder, **changes):
        usual = {"data_dir": tmp_path / "chroma_memory", "rate_limits": False}
        model = {"llm_base_url": llm.base_url, "llm_model": "scripted"}
        opened.append(Service(Settings(_env_file=None, **usual | model | changes), embedder))
        return opened[-1]

    yield open_it
    for service in opened:
        service.close()


@pytest.fixture
def service(open_service):
    return open_service()


@pytest.fixture
def app(service):
    return create_app(service)


@pytest.fixture
def ada(app):
    return Learner(app)


@pytest.fixture
def outsider(app):
    return Learner(app)


@pytest.fixture(scope="session")
def live_server(tmp_path_factory, llm_server):
    server = Server(tmp_path_factory.mktemp("live"), llm_server).start()
    yield server
    server.stop()


@pytest.fixture
def start_server(tmp_path, llm):
    servers = []

    def start(**env):
        servers.append(Server(tmp_path, llm, **env))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()
