"""The index against the ledger. Nothing runs in the background here: each test steps the follower."""

import random
import shutil

import pytest

from meno.accounts.sessions import Sessions
from meno.indexes.chroma.embedded import EmbeddedChroma
from meno.ledger.erasure import remove_exchanges
from meno.ledger.queries import encodings, exchanges, outbox, partitions
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.memory.curriculum import Curriculum
from meno.memory.recall.search import Query
from meno.memory.system import Memory
from meno.transfer.importing import import_file
from meno.transfer.records import ImportFile
from tests.support.server import eventually

VERBS = ["sort", "reverse", "copy", "merge", "print", "filter", "flatten", "save", "compare", "shuffle"]
THINGS = ["list", "dict", "string", "tuple", "set", "file", "matrix", "queue", "tree", "date"]


class Bench:
    def __init__(self, directory, embedder):
        directory.mkdir(exist_ok=True)
        self.directory, self.ledger = directory, SqliteLedger(directory, keep=directory)
        self.index = EmbeddedChroma(directory, open_partitions=2)
        self.memory = Memory(self.ledger, embedder, [self.index], Curriculum.load())

    def learner_with(self, count, learner=None, first=0):
        learner = learner or Sessions(self.ledger).new_guest().learner_id
        records = [
            {
                "id": n,
                "question": f"How do I {VERBS[n % 10]} a {THINGS[n // 10 % 10]}? ({n})",
                "answer": "So.",
            }
            for n in range(first, first + count)
        ]
        list(import_file(self.memory.store, learner, ImportFile(exchanges=records)))
        return learner

    def finds(self, learner, text, limit=5):
        return [
            found.exchange.id for found in self.memory.recall.search(learner, Query(text=text, limit=limit))
        ]

    def in_step(self):
        self.memory.catch_up()
        with self.ledger.read() as connection:
            return (
                self.memory.healthy
                and not outbox.backlog(connection)
                and all(
                    self.index.ids(number)
                    == {
                        i
                        for row in encodings.rows_in(connection, number, self.memory.embedder.model)
                        for i in row.ids
                    }
                    for number in partitions.numbers(connection)
                )
            )

    def close(self):
        self.memory.close()
        self.ledger.close()


@pytest.fixture
def open_bench(tmp_path, embedder):
    benches = []

    def reopen(embedder=embedder, meanwhile=lambda: None):
        if benches:
            benches.pop().close()
        meanwhile()
        benches.append(Bench(tmp_path / "data", embedder))
        return benches[0]

    yield reopen
    benches[0].close()


@pytest.fixture
def bench(open_bench):
    return open_bench()


def test_recall_ranks_alike_with_no_index_a_lagging_one_and_a_current_one(bench, monkeypatch):
    ada, _ = bench.learner_with(100), bench.learner_with(100)
    queries = ["put a dictionary in order", "write to disk", "backwards text", "join two trees"]
    exact = [bench.finds(ada, text) for text in queries]
    bench.memory.indexing.step()
    assert [bench.finds(ada, text) for text in queries] == exact
    assert bench.in_step()
    searches = []
    search = bench.index.search
    monkeypatch.setattr(bench.index, "search", lambda *given: searches.append(given) or search(*given))
    assert [bench.finds(ada, text) for text in queries] == exact
    assert len(searches) >= len(queries)


def test_chroma_holds_no_text(bench):
    bench.learner_with(20)
    assert bench.in_step()
    files = [path for path in bench.directory.rglob("*") if path.is_file() and "ledger" not in path.name]
    assert files
    assert not any(b"How do I" in path.read_bytes() for path in files)


def test_deleted_memories_are_not_recalled_while_the_index_lags_and_hide_no_others(bench):
    ada = bench.learner_with(100)
    assert bench.in_step()
    for n in range(90):
        bench.memory.store.delete(ada, str(n))
    assert sorted(bench.finds(ada, "order a list", 20)) == [str(n) for n in range(90, 100)]
    assert bench.in_step()


def test_every_live_row_is_found_after_half_are_deleted_and_many_rewritten(bench):
    ada = bench.learner_with(500)
    assert bench.in_step()
    gone = random.Random(1).sample(range(500), 330)
    with bench.ledger.write() as connection:
        remove_exchanges(connection, ada, exchanges.keys_of(connection, ada, [str(n) for n in gone]))
    for n in gone[:80]:
        bench.learner_with(1, ada, n)
    assert bench.in_step()
    for n in set(range(500)) - set(gone[80:]):
        assert bench.finds(ada, bench.memory.store.get(ada, str(n)).question)[0] == str(n)


def test_learners_fill_partitions_and_an_overgrown_one_is_split(bench, monkeypatch):
    monkeypatch.setattr(partitions, "FULL_AT", 30)
    monkeypatch.setattr(partitions, "OVERGROWN_AT", 60)
    ada, bo, cy = bench.learner_with(20), bench.learner_with(20), bench.learner_with(5)
    bench.learner_with(40, ada, first=20)
    assert bench.in_step()
    with bench.ledger.read() as connection:
        homes = [partitions.residents(connection, number) for number in (1, 2, 3)]
    assert homes == [[(ada, 60)], [(cy, 5)], [(bo, 20)]]
    assert [bench.finds(learner, "merge a list")[0] for learner in (ada, bo, cy)] == ["3"] * 3


def test_a_cleanly_stopped_index_is_reused(bench, open_bench):
    bench.learner_with(10)
    assert bench.in_step()
    assert open_bench().in_step()
    assert not (bench.directory / "set-aside").exists()


def test_a_stale_index_with_the_right_count_is_repaired(bench, open_bench, tmp_path):
    def chroma_entries(directory):
        return [path for path in directory.iterdir() if not path.name.startswith("ledger")]

    def keep_a_copy():
        shutil.copytree(bench.directory, tmp_path / "old", ignore=shutil.ignore_patterns("ledger*"))

    def put_it_back():
        assert chroma_entries(tmp_path / "old")
        shutil.copytree(tmp_path / "old", bench.directory, dirs_exist_ok=True)

    ada = bench.learner_with(50)
    assert bench.in_step()
    later = open_bench(meanwhile=keep_a_copy)
    later.memory.store.delete(ada, "3")
    later.learner_with(1, ada, first=77)
    assert later.in_step()
    restored = open_bench(meanwhile=put_it_back)
    assert restored.finds(ada, "write a queue to disk")[0] == "77"
    assert restored.in_step()


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("name", ["chroma.sqlite3", "data_level0.bin", "header.bin"])
@pytest.mark.parametrize("damage", ["delete", "truncate", "overwrite"])
def test_damage_to_chroma_leaves_recall_whole_and_heals(bench, open_bench, damage, name, running):
    def spoil():
        [path] = bench.directory.rglob(name)
        noise = random.Random(0).randbytes(path.stat().st_size)
        path.unlink() if damage == "delete" else path.write_bytes(noise if damage == "overwrite" else b"")

    ada = bench.learner_with(40)
    assert bench.in_step()
    if running:
        spoil()
    else:
        bench = open_bench(meanwhile=spoil)
    bench.memory.indexing.step()
    assert not bench.memory.healthy
    assert bench.finds(ada, "merge a list")[0] == "3"
    eventually(bench.in_step)
    assert bench.finds(ada, "merge a list")[0] == "3"


class Halved:
    """Another model: other vectors, of another size."""

    model = "halved"

    def __init__(self, embedder):
        self.embedder = embedder

    def embed(self, texts):
        half = self.embedder.embed(texts)[:, :192]
        return half / (half**2).sum(axis=1, keepdims=True) ** 0.5


def test_a_changed_embedding_model_is_caught_up_resumably_without_mixing_vectors(bench, open_bench, embedder):
    ada = bench.learner_with(50)
    assert bench.in_step()
    changed = open_bench(Halved(embedder))
    assert not changed.memory.healthy
    assert changed.finds(ada, "merge a list")[0] == "3"
    assert changed.memory.store.reembed_some()
    resumed = open_bench(Halved(embedder))
    with resumed.ledger.read() as connection:
        assert 0 < len(encodings.made_by_other_models(connection, "halved", 100)) < 50
    for waiting in range(20, 50):
        assert resumed.finds(ada, resumed.memory.store.get(ada, str(waiting)).question)[0] == str(waiting)
    assert resumed.in_step()
    assert resumed.finds(ada, "backwards text")[0] == "21"
