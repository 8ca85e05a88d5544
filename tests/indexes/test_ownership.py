"""A namespace on a server belongs to one ledger."""

import shutil
from contextlib import ExitStack

import pytest

from meno.core.errors import SetupError
from meno.indexes.choose import build_index
from meno.indexes.sync.ownership import MARKS_PARTITION
from meno.ledger import tables
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.web.app import create_app
from tests.support.in_step import Stepped, exchange
from tests.support.indexes import REMOTE, SIZE, only
from tests.support.learner import Learner

REFUSAL = "another Meno ledger.*Set MENO_INDEX_NAMESPACE"


@pytest.fixture
def start(choice, tmp_path):
    def start_in(folder, learners=0, size=SIZE):
        (directory := tmp_path / folder).mkdir(exist_ok=True)
        stepped = Stepped(SqliteLedger(directory, keep=tmp_path), build_index(choice), size=size)
        stack.enter_context(stepped)
        stepped.learners = [stepped.learner_with(2) for _ in range(learners)]
        try:
            stepped.indexing.open()
        except SetupError:
            stepped.close()
            raise
        stepped.catch_up()
        return stepped

    with ExitStack() as stack:
        yield start_in


def as_the_first_release_left_it(stepped):
    stepped.index.drop(MARKS_PARTITION)
    with stepped.ledger.write() as connection:
        connection.execute(tables.facts.delete().where(tables.facts.c.name == "ledger_id"))


@only(*REMOTE)
def test_a_second_ledger_is_refused_and_changes_nothing(start):
    first = start("first", learners=1)
    for learners, size in ((0, SIZE), (1, SIZE), (0, 2 * SIZE)):
        with pytest.raises(SetupError, match=REFUSAL):
            start("second", learners, size)
    first.assert_in_step()


@only(*REMOTE)
def test_an_unmarked_index_is_refused_to_a_stranger_and_marked_by_its_ledger(start):
    with start("first", learners=1) as first:
        as_the_first_release_left_it(first)
    for _ in range(2):
        with pytest.raises(SetupError, match=REFUSAL):
            start("second", learners=1)
    first = start("first")
    first.assert_in_step()
    assert first.index.ids(MARKS_PARTITION)


@only("pgvector")
def test_of_two_that_start_empty_the_later_writer_does_without_the_index(start, caplog):
    first, second = start("first"), start("second")
    for stepped in (first, second):
        ada = stepped.learner_with(2)
        stepped.catch_up()
    second.catch_up()
    assert "MENO_INDEX_NAMESPACE" in caplog.text and second.follower.state == "down"
    assert second.finds(ada, "sort a list") == {"0", "1"}
    first.assert_in_step()


@only("pgvector")
def test_two_that_mark_it_at_the_same_moment_do_not_both_keep_it(start, monkeypatch):
    first, second = start("first"), start("second")
    upsert = second.index.upsert
    monkeypatch.setattr(second.index, "upsert", lambda *given: (first.catch_up(), upsert(*given)))
    for stepped in (first, second):
        stepped.learner_with(1)
    second.catch_up()
    assert isinstance(second.follower.breaker.failure, SetupError)
    first.assert_in_step()


@only("pgvector")
@pytest.mark.parametrize("has_an_id", [True, False])
def test_an_older_copy_is_accepted_on_another_machine(start, tmp_path, has_an_id):
    with start("first", learners=1) as first:
        [ada] = first.learners
        if not has_an_id:
            as_the_first_release_left_it(first)
    shutil.copytree(tmp_path / "first", tmp_path / "restored")
    with start("first", learners=1) as first:
        # With an id, it needs no vector in common.
        first.store.erase(ada) if has_an_id else first.store.add(ada, exchange())
        first.catch_up()
    start("restored").assert_in_step()


@only("chroma-server", "pgvector")
def test_a_new_embedding_model_keeps_the_namespace(start):
    start("first", learners=1).close()
    start("first", size=2 * SIZE).assert_in_step()
    with pytest.raises(SetupError, match=REFUSAL):
        start("second")


@pytest.mark.sqlite_only
def test_a_moved_ledger_and_any_that_is_restored_over_it_are_accepted(
    open_service, command, postgres, chroma_server, tmp_path
):
    def serves(**settings):
        service = open_service(**settings)
        Learner(create_app(service)).remember({"question": "What is a closure?", "answer": "So."})
        service.memory.catch_up()
        assert service.memory.healthy
        service.close()

    index, url = {"index_url": chroma_server.url, "index_namespace": "owned"}, postgres.new_database()
    for name in ("one", "two"):
        serves(index="sqlite-vec", data_dir=tmp_path / name)
        assert (
            command("backup", tmp_path / f"{name}.tar.gz", MENO_DATA_DIR=str(tmp_path / name)).exit_code == 0
        )
    serves(**index)
    assert command("restore", tmp_path / "one.tar.gz").exit_code == 0
    serves(**index)
    assert command("migrate", "--to", url).exit_code == 0
    serves(**index, database_url=url)
    assert command("restore", tmp_path / "two.tar.gz", MENO_DATABASE_URL=url).exit_code == 0
    serves(**index, database_url=url)
    with pytest.raises(SetupError, match=REFUSAL):
        open_service(**index, database_url=postgres.new_database(), data_dir=tmp_path / "empty")
