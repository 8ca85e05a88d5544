"""Two replicas behind nginx lose and leak nothing while one of them, and then the index server, is killed."""

import json
import re
import threading
import time
from collections import Counter
from typing import Any

import requests

from benchmarks.faults.load import Acknowledged, total, writing
from benchmarks.faults.questions import is_recalled, question
from benchmarks.faults.stage import Stage, kill, report, settled
from tests.support.daemons import ChromaServer, Postgres, Redis
from tests.support.learner import Learner, events_of
from tests.support.nginx import nginx_in_front_of
from tests.support.server import Server, eventually

_MARK = re.compile(r"owner_[0-9a-f]{8}")
_RATES = ("CHAT_RATE", "LEARNER_RATE", "ADDRESS_CHAT_RATE", "ADDRESS_RATE")
_DELETE_EVERY = 5
_KEEPING_UP_SECONDS = 5


class Witness:
    """Asks what everyone else asks, with a mark of their own, and checks every memory that comes back."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.mark = learner, f"owner_{learner.id[:8]}"
        self.acknowledged: list[Acknowledged] = []
        self.deleted: set[str] = set()
        self.seen = Counter[str]()

    def _insist(self, method: str, path: str, **options: Any) -> requests.Response:
        """Retries as a client should: until there is an answer, and a stream has reached its end."""
        for _ in range(300):
            try:
                response = self.learner.request(method, path, **options)
                streamed = response.headers.get("Content-Type", "").startswith("text/event-stream")
                if response.status_code not in (502, 503) and (
                    not streamed or "event: done" in response.text
                ):
                    return response
            except requests.RequestException:
                pass
            self.seen["retried"] += 1
            time.sleep(0.2)
        raise AssertionError(f"{method} {path} was never answered")

    def _check(self, memories: list[dict[str, Any]]) -> list[str]:
        for memory in memories:
            self.seen.update(
                memories=1,
                foreign=self.mark not in memory["question"],
                resurrected=memory["id"] in self.deleted,
            )
        return [memory["id"] for memory in memories]

    def _search(self, text: str) -> list[str]:
        found = self._insist("POST", "/api/memories/search", json={"query": text, "distinct": False})
        return self._check(found.json()["results"])

    def _take_turn(self, number: int) -> None:
        text = f"{question(number)} {self.mark}"
        body, stream = {"message": text, "request_id": f"r{number}"}, {"Accept": "text/event-stream"}
        response = self._insist("POST", "/api/chat", json=body, headers=stream if number % 2 else None)
        assert response.ok, response.text
        done = dict(events_of(response.text))["done"] if number % 2 else response.json()
        self.acknowledged.append(Acknowledged(done["id"], text, time.monotonic()))
        self._check(done["recalled"])
        self.seen["unseen"] += done["id"] not in self._search(text)
        if number and number % _DELETE_EVERY == 0:
            doomed = self.acknowledged[number // 2]
            assert self._insist("DELETE", f"/api/memories/{doomed.id}").status_code in (204, 404)
            self.deleted.add(doomed.id)
            self._search(doomed.question)

    def write_until(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._take_turn(len(self.acknowledged))

    def audit(self) -> None:
        kept = {(one.id, one.question) for one in self.acknowledged if one.id not in self.deleted}
        stored = [(exchange["id"], exchange["question"]) for exchange in self.learner.exchanges()]
        self.seen["lost"] += len(kept - set(stored))
        self.seen["unexpected"] += len(stored) - len(kept & set(stored))
        self.seen["unseen"] += sum(not is_recalled(self.learner, *one) for one in kept)


def _serving(server: Server) -> str:
    return str(server.stats()["index"]["serving"])


def run(stage: Stage) -> None:
    postgres, redis, chroma = (stage.undo.enter_context(kind()) for kind in (Postgres, Redis, ChromaServer))
    shared = {
        "MENO_DATABASE_URL": postgres.new_database(),
        "MENO_INDEX_URL": chroma.url,
        "MENO_REDIS_URL": redis.url,
        "MENO_RATE_LIMITS": "on",
        **{f"MENO_{name}": "100000/minute" for name in _RATES},
    }
    # The first to start feeds the index, so it is the one to kill.
    first, second = stage.server(**shared).start(), stage.server(**shared).start()
    url = stage.undo.enter_context(nginx_in_front_of(first.port, second.port))
    mixed_prompts = []

    def reply(body: dict[str, Any]) -> str:
        mixed_prompts.append(len(set(_MARK.findall(json.dumps(body)))) != 1)
        return "Look at the line that the error names."

    stage.llm.default = reply
    witnesses = [Witness(Learner(url)) for _ in range(4 if stage.short else 8)]

    def let_them_ask() -> None:
        wanted = total(witnesses) + (16 if stage.short else 300)
        eventually(lambda: total(witnesses) >= wanted, 300)

    with writing(witnesses):
        let_them_ask()
        assert all(server.stats()["replies"]["count"] for server in (first, second))
        kill(first)
        let_them_ask()
        # The survivor has taken over. Under load, its backlog is seldom empty.
        eventually(lambda: second.stats()["index"]["lag_seconds"] < _KEEPING_UP_SECONDS, 180)
        eventually(lambda: _serving(second) == "primary")
        chroma.kill()
        eventually(lambda: _serving(second) == "ledger")
        let_them_ask()
        waiting = second.stats()["index"]["backlog"]
        first.launch()
        chroma.start()
        eventually(first.answers, 180)
        let_them_ask()
    eventually(
        lambda: all(settled(server) and _serving(server) == "primary" for server in (first, second)), 180
    )
    for witness in witnesses:
        witness.audit()
    seen = sum((witness.seen for witness in witnesses), Counter[str]())
    faults = {name: seen[name] for name in ("lost", "unexpected", "unseen", "foreign", "resurrected")}
    report("acknowledged, deleted", (total(witnesses), sum(len(witness.deleted) for witness in witnesses)))
    report("requests retried", seen["retried"])
    report("changes that waited for the index", waiting)
    report("memories checked", seen["memories"])
    report("faults", faults)
    report("prompts, and those with another learner's text", (len(mixed_prompts), sum(mixed_prompts)))
    assert waiting and seen["memories"] and not any(faults.values()) and not any(mixed_prompts)
