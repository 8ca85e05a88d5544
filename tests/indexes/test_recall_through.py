"""The whole service on each index."""

from itertools import product

from meno.ledger.queries.filters import Filter
from meno.memory.recall.search import Query
from meno.transfer.importing import import_file
from meno.transfer.records import ImportFile
from tests.support.server import eventually

TASKS = list(product(["sort", "copy", "print", "save", "merge"], ["list", "dict", "file", "tree", "set"]))
QUERIES = [
    Query(text="ordering the items of an array"),
    Query(text="write a mapping to disk", filter=Filter(agent_type="normal", language="python")),
    Query(text="duplicate a collection", filter=Filter(language="python")),
]


def test_recall_is_served_by_the_index_and_equals_the_exact_scan(choice, open_service, monkeypatch):
    place = {"index_url": choice.url, "index_key": choice.key, "index_namespace": choice.namespace}
    service = open_service(index=choice.kind, index_timeout=20, **place)
    memory, learners = service.memory, [service.sessions.new_guest().learner_id for _ in range(2)]
    for learner in learners:
        records = [
            {"id": n, "question": f"How do I {verb} a {thing}?", "answer": "So.", "language": "python"}
            for n, (verb, thing) in enumerate(TASKS)
        ]
        list(import_file(memory.store, learner, ImportFile(exchanges=records)))
    (follower,) = memory.indexing.followers

    def recalled():
        return [
            [(r.exchange.id, r.similarity) for r in memory.recall.search(learners[0], q)] for q in QUERIES
        ]

    def caught_up():
        with memory.ledger.read() as connection:
            return follower.vouches(connection, 1) and not follower.status(connection).backlog

    eventually(caught_up)
    answers, search = [], follower.index.search
    monkeypatch.setattr(
        follower.index, "search", lambda *given: answers.append(search(*given)) or answers[-1]
    )
    through_index = recalled()
    assert len(answers) >= len(QUERIES) and all(len(hits) >= len(TASKS) for hits in answers)
    assert follower.state == "ready"
    monkeypatch.setattr(follower, "vouches", lambda *_: False)
    assert through_index == recalled()
    assert all(len(found) == 5 for found in through_index)
