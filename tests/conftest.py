import os
import secrets
import tempfile

import pytest
from click.testing import CliRunner
from hypothesis import settings as hypothesis_settings

from meno.cli import main
from meno.ledger.postgres.opening import open_postgres
from meno.memory.curriculum import Curriculum
from meno.search.embedding import OnnxEmbedder
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support import scheduling, vectors
from tests.support.answers import watch_answers
from tests.support.daemons import ChromaServer, Postgres, Redis
from tests.support.learner import Learner
from tests.support.once import compile_once, migrate_once
from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import Server, clean_environment

ABOUT_STORAGE = ("tests/ledger/", "tests/indexes/", "tests/release/", "tests/test_either_ledger.py")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# A developer's own keys and settings must not reach a test.
for name in os.environ.keys() - clean_environment().keys():
    del os.environ[name]


def pytest_addoption(parser):
    parser.addoption(
        "--ledger",
        choices=("sqlite", "postgres", "both"),
        default="sqlite",
        help="Where the tests of the service keep their ledger. With postgres, no other test runs.",
    )


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="meno-vectors-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ[vectors.FOLDER] = folder.name


def _suits_postgres(test, fixtures):
    chooses_its_own = {"live_server", "start_server", "postgres"} & {*fixtures}
    left_out = test.path.parent.name in ("browser", "llm") or test.get_closest_marker("sqlite_only")
    return "stores" in fixtures and not (chooses_its_own or left_out)


def pytest_generate_tests(metafunc):
    chosen = metafunc.config.getoption("ledger")
    if chosen != "sqlite" and _suits_postgres(metafunc.definition, metafunc.fixturenames):
        metafunc.parametrize(
            "stores", ["sqlite", "postgres"] if chosen == "both" else [chosen], indirect=True
        )


def _once_on_postgres(items):
    """A test's cases mostly differ in their wording, which one database is enough for."""
    seen = set()
    for item in items:
        is_on_postgres = hasattr(item, "callspec") and item.callspec.params.get("stores") == "postgres"
        if is_on_postgres and not item.nodeid.startswith(ABOUT_STORAGE):
            if item.function in seen:
                continue
            seen.add(item.function)
        yield item


def pytest_collection_modifyitems(config, items):
    if config.getoption("ledger") == "both":
        items[:] = list(_once_on_postgres(items))
    if config.getoption("ledger") == "postgres":
        items[:] = [item for item in items if _suits_postgres(item, item.fixturenames)]
    items.sort(key=lambda item: scheduling.rank(item.nodeid))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test spends part of its time waiting for a server."""
    return os.cpu_count() + 1


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    if config.getoption("dist") == "loadfile":
        config.option.loadscopereorder = False
        return scheduling.Scheduling(config, log)
    return None


@pytest.fixture(scope="session")
def embedder():
    return OnnxEmbedder("int8")


@pytest.fixture(scope="session", autouse=True)
def _one_built_in_curriculum():
    """It never changes, and reading it again would be a quarter of the time that a service takes to open."""
    load, built_in = Curriculum.load, Curriculum.load()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Curriculum, "load", lambda path=None: load(path) if path else built_in)
        yield


@pytest.fixture(scope="session", autouse=True)
def _doing_once():
    with pytest.MonkeyPatch.context() as patch:
        compile_once(patch.setattr)
        migrate_once(patch.setattr)
        vectors.embed_once(patch.setattr)
        yield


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


@pytest.fixture(scope="session")
def ledger_template(postgres):
    """Copying a database is quicker than migrating one."""
    open_postgres(url := postgres.new_database(), create=True).close()
    return url


@pytest.fixture
def stores(request):
    """The settings that say where this test's ledger, index and rate limits are."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield {}
        return
    postgres = request.getfixturevalue("postgres")
    url = postgres.copy_of(request.getfixturevalue("ledger_template"))
    yield {
        "database_url": url,
        "redis_url": request.getfixturevalue("redis_server").url,
        "index_url": request.getfixturevalue("chroma_server").url,
        "index_namespace": f"test_{secrets.token_hex(6)}",
    }
    postgres.drop(url)


@pytest.fixture
def command(tmp_path, stores):
    """Runs `meno` in this process, on the service's stores."""

    def run(*arguments, **env):
        usual = {f"MENO_{name.upper()}": value for name, value in stores.items()}
        usual["MENO_DATA_DIR"] = str(tmp_path / "chroma_memory")
        return CliRunner(env=usual | env).invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


@pytest.fixture
def open_service(tmp_path, embedder, llm, stores):
    """Opens the service on one data directory, as often as a test stops and starts it."""
    opened = []

    def open_it(embedder=embedder, **changes):
        usual = {"data_dir": tmp_path / "chroma_memory", "rate_limits": False, **stores}
        model = {"llm_base_url": llm.base_url, "llm_model": "scripted", "reflection": False}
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
    app = create_app(service)
    departures = watch_answers(app)
    yield app
    assert departures == []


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
