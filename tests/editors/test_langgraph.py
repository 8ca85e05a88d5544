"""The LangGraph store, against a real server."""

import asyncio
import random
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from meno.langgraph import ApiError, MenoStore, namespaces
from tests.support.learner import Learner
from tests.support.tokens import new_account, with_scopes

MEMORIES, NOTES = ("memories",), ("notes",)
TUPLES = {"question": "What is a tuple?", "answer": "A list that cannot change."}
SOCKETS = {"question": "How do I open a socket?", "answer": "With net.Dial.", "language": "go"}


@pytest.fixture
def learner(live_server):
    return Learner(live_server.url)


@pytest.fixture
def store(learner):
    with MenoStore(learner.target, learner.token) as store:
        yield store


def keys(items):
    return [item.key for item in items]


class State(TypedDict):
    question: str
    recalled: list[str]


def test_a_graph_recalls_what_an_earlier_run_stored_and_so_does_the_tutor(store, learner, llm):
    def recall(state: State, runtime: Runtime):
        found = runtime.store.search(MEMORIES, query=state["question"], limit=1)
        runtime.store.put(MEMORIES, "first", TUPLES)
        return {"recalled": [item.value["answer"] for item in found]}

    async def recall_async(state: State, runtime: Runtime):
        await runtime.store.aput(NOTES, "editor", {"text": "I use vim"})
        found = await runtime.store.asearch((), query=state["question"], limit=1)
        return {"recalled": keys(found)}

    def graph(node):
        return StateGraph(State).add_node("recall", node).add_edge(START, "recall").compile(store=store)

    asked = {"question": "Explain tuples"}
    assert [graph(recall).invoke(asked)["recalled"] for _ in range(2)] == [[], [TUPLES["answer"]]]
    assert asyncio.run(graph(recall_async).ainvoke(asked))["recalled"] == ["first"]
    assert asyncio.run(graph(recall_async).ainvoke({"question": "vim"}))["recalled"] == ["editor"]
    said = learner.chat("What is a tuple for?")
    assert ([memory["id"] for memory in said["recalled"]], said["notes"][0]["id"]) == (["first"], "editor")
    with MenoStore(learner.target, Learner(learner.target).token) as outsider:
        outsider.delete(MEMORIES, "first")
        assert (outsider.search(()), outsider.get(NOTES, "editor")) == ([], None)
    assert store.get(MEMORIES, "first")


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("namespace", "field"), [(("1", "memories"), "data"), (MEMORIES, "food_preference")])
def test_langgraphs_tutorial_works_with_the_arguments_that_its_refusal_names(
    store, learner, namespace, field
):
    with pytest.raises(ValueError) as refusal:
        store.put(namespace, "k", {field: "User name is Bob"})
    assert f"notes_namespace={namespace!r}, note_field={field!r}" in str(refusal.value)
    facts = ["User name is Bob", "I love pizza", "User prefers dark mode", "User is learning Rust"]
    with MenoStore(learner.target, learner.token, notes_namespace=namespace, note_field=field) as named:
        for fact in facts:
            named.put(namespace, str(uuid.uuid4()), {field: fact})
        best, *others = named.search(namespace, query="what is my name?")
        assert (best.namespace, best.value, len(others)) == (namespace, {field: facts[0]}, 3)
        named.put(namespace, best.key, {field: "User name is Al"})
        assert named.search(namespace[:1], filter={field: "User name is Al"})[0].key == best.key
        assert (named.list_namespaces(), named.search(("2", "memories"))) == ([namespace], [])
        with pytest.raises(InvalidNamespaceError, match="one learner's"):
            named.put(("2", "memories"), "k", {field: "User name is Cy"})
    assert "I love pizza" in learner.get("/api/brief")["text"]


@pytest.mark.parametrize(
    ("namespace", "field", "rest"), [(MEMORIES, "answer", {"question": "Why?"}), (NOTES, "text", {})]
)
def test_any_run_of_puts_and_deletes_leaves_what_langgraphs_own_store_has(store, namespace, field, rest):
    chance, reference = random.Random(15), InMemoryStore()
    names = ["a", "a/feedback", "/b/", "..", "größe ?#%2F", "search", "former/x"]
    texts = iter(f"Exercise {number} took {number * 7} minutes" for number in range(100))
    for key in (*names, *chance.choices(names, k=12)):
        value = (
            None if reference.get(namespace, key) and chance.random() < 0.5 else rest | {field: next(texts)}
        )
        ops = [PutOp(namespace, key, value), GetOp(namespace, key)]
        reference.batch(ops[:1])
        written, found = store.batch(ops)
        assert (written, found and (found.key, found.value[field])) == (None, value and (key, value[field]))
    held = [{item.key: item.value[field] for item in one.search(namespace)} for one in (store, reference)]
    assert held[0] == held[1] != {}


def test_searches_filter_and_page(store, monkeypatch):
    monkeypatch.setattr(namespaces, "MOST_RESULTS", 3)
    assert store.list_namespaces() == []
    for number in range(5):
        store.put(MEMORIES, f"t{number}", TUPLES | {"importance": number, "tags": ["basics"]})
    store.put(MEMORIES, "go", SOCKETS | {"pinned": True, "importance": 9})
    assert store.list_namespaces() == [MEMORIES]
    store.put(NOTES, "os", {"text": "I use Windows"})

    assert keys(store.search(())) == ["go", "t4", "t3", "t2", "t1", "t0", "os"]
    assert keys(store.search(MEMORIES, offset=3, limit=2)) == ["t2", "t1"]
    assert keys(store.search((), filter={"importance": {"$gte": 1, "$lt": 4}}, offset=1)) == ["t2", "t1"]
    assert keys(store.search(MEMORIES, filter={"language": {"$ne": "python"}})) == ["go"]
    assert keys(store.search(MEMORIES, filter={"tags": ("basics",)}, limit=1)) == ["t4"]
    assert keys(store.search(MEMORIES, query="tuples", filter={"language": "go", "pinned": True})) == ["go"]
    best, second = store.search(MEMORIES, query="network connections", limit=2)
    assert best.key == "go" and best.score > second.score
    assert keys(store.search(MEMORIES, query="network connections", offset=1, limit=1)) == [second.key]
    assert store.search(MEMORIES, filter={"agent_type": 3}) == store.search(("other",)) == []
    assert store.list_namespaces(prefix=("*",), offset=1) == store.list_namespaces(suffix=NOTES) == [NOTES]
    assert store.list_namespaces(prefix=("notes", "x")) == []


def test_what_meno_cannot_hold_is_refused_and_nothing_is_lost(store):
    store.put(MEMORIES, "go", SOCKETS)
    before = store.get(MEMORIES, "go")
    for error, reason, op in (
        (InvalidNamespaceError, "holds only", PutOp(("memories", "ada"), "k", TUPLES)),
        (ValueError, "cannot hold colour", PutOp(MEMORIES, "k", TUPLES | {"colour": "red"})),
        (ValueError, "needs answer", PutOp(MEMORIES, "k", {"question": "Why?"})),
        (ValueError, "128 printable", PutOp(NOTES, "k" * 129, {"text": "I use vim"})),
        (ValueError, "reserved", PutOp(MEMORIES, "summary", TUPLES)),
        (ValueError, "ttl", PutOp(MEMORIES, "k", TUPLES, ttl=5)),
        (ValueError, "index=False", PutOp(MEMORIES, "k", TUPLES, index=False)),
    ):
        with pytest.raises(error, match=reason):
            store.batch([PutOp(MEMORIES, "go", None), op])
    with pytest.raises(ValueError, match="language cannot change"):
        store.put(MEMORIES, "go", TUPLES | {"language": "rust"})
    with pytest.raises(ValueError, match=r"\$in"):
        store.search(NOTES, filter={"text": {"$in": []}})
    with pytest.raises(ApiError, match="500"):
        store.put(NOTES, "long", {"text": "x" * 501})
    store.put(MEMORIES, "go", before.value | {"language": "Go"})
    assert store.search(()) == [before]
    assert [store.get(MEMORIES, key) for key in ("summary", "recent", "", "\0")] == [None] * 4


def test_a_replaced_notes_key_can_be_used_again_and_both_former_notes_are_kept(store, learner):
    for key, name in (("a", "Al"), ("b", "Bo"), ("a", "Cy"), ("b", "Di")):
        store.put(NOTES, key, {"text": f"My name is {name}"})
    assert [(item.key, item.value["text"]) for item in store.search(NOTES)] == [("b", "My name is Di")]
    assert [note["text"][-2:] for note in learner.get("/api/notes/former")["notes"]] == ["Al", "Bo", "Cy"]


def test_writers_of_one_new_key_leave_one_item(store):
    puts = [
        (MEMORIES, "k", TUPLES),
        (NOTES, "k", {"text": "I use vim"}),
        (NOTES, "k", {"text": "I like tea"}),
    ]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda put: store.put(*put), [*puts, puts[0]]))
    assert [(item.namespace, item.key) for item in store.search(())] == [(MEMORIES, "k"), (NOTES, "k")]


def test_refusals_say_why_and_a_wrong_address_is_not_an_empty_store(live_server, llm):
    token = with_scopes(new_account(live_server.url), "write").token
    with MenoStore(live_server.url, token) as store, pytest.raises(ApiError, match="“delete”") as refusal:
        store.delete(NOTES, "k")
    assert refusal.value.status == 403
    with MenoStore(live_server.url, "unknown") as store, pytest.raises(ApiError, match="revoked"):
        store.get(MEMORIES, "k")
    with MenoStore(llm.base_url, token) as store, pytest.raises(ApiError, match="Check the address"):
        store.get(MEMORIES, "k")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        with MenoStore(address, token) as store, pytest.raises(ApiError, match="did not answer"):
            store.search(())
