"""One process of `benchmarks.ledger_writes`. It runs on any release, so it uses the released import paths.

A turn here is what the release's own turn asks of the ledger once it has a prompt: the quota's count, the
exchange, and, where there is filing, the reading, summary and write of its problem. Vectors are ready-made.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from meno.fields import now

from meno.accounts.sessions import Sessions
from meno.ledger import exchanges, holdings
from meno.ledger.opening import open_ledger
from meno.ledger.records import TERM, Encoding, Exchange, Source, new_id
from meno.memory.curriculum import Curriculum
from meno.memory.store import Store
from meno.settings import Settings
from meno.tutor.quotas import Quotas

_PIECES, _DIMENSIONS, _TERMS = 3, 384, 100
_RECALLED = 3
_TURNS_IN_A_PROBLEM, _TURNS_IN_A_CONVERSATION = 3, 9
# Until then, connections are still being opened and statements prepared.
_WARMING_SECONDS = 3
if _FILES := find_spec("meno.learning.filing") is not None:
    from meno.learning.filing import catch_up
    from meno.ledger.queries import unfiled


class PreparedStore(Store):
    """Its one encoding stands for every exchange's."""

    def __init__(self, ledger: Any) -> None:
        super().__init__(ledger, SimpleNamespace(model="none"), None, Curriculum.load(), lambda: None)
        vectors = np.random.default_rng(0).standard_normal((_PIECES, _DIMENSIONS), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self._encoding = Encoding("none", vectors, np.zeros((_PIECES, 2), np.int32), np.zeros(_TERMS, TERM))

    def encode(self, *_: Any, **__: Any) -> Encoding:
        return self._encoding


def _exchange(past: list[str]) -> Exchange:
    """Each has words of its own, so that no cache of texts helps."""
    turn, name = len(past), new_id()
    return Exchange(
        id=name,
        request_id=new_id(),
        conversation_id=f"talk{turn // _TURNS_IN_A_CONVERSATION}",
        problem_id=past[-earlier] if (earlier := turn % _TURNS_IN_A_PROBLEM) else None,
        question=f"Why does this loop over list_{name[:6]} skip every other item? " * 3,
        answer=f"Removing from list_{name[:6]} shifts the rest to the left. " * 25,
        agent_type="normal",
        language="python",
        difficulty="beginner",
        created_at=now(),
        sources=tuple(Source(one, 0.8, 0.8) for one in past[-_RECALLED:]),
    )


def take_turns(store: Store, memory: Any, start: float, end: float) -> int:
    """As one learner. Returns how many turns ended between the two times."""
    learner, quotas = Sessions(store.ledger).new_guest().learner_id, Quotas(store.ledger, 10**9, 10**9)
    past: list[str] = []
    counted = 0
    for turn in count():
        with quotas.turn(learner, now()):
            exchange = _exchange(past)
        continuing = turn % _TURNS_IN_A_CONVERSATION > 0
        if _FILES:
            store.add(learner, exchange, continuing=continuing, latest=True)
            catch_up(memory, learner, exchanges.has_id(exchange.id))
        else:
            store.add(learner, exchange, continuing=continuing)
        past.append(exchange.id)
        if (moment := time.monotonic()) > end:
            break
        counted += moment > start
    with store.ledger.read() as connection:
        assert len(exchanges.keys_where(connection, learner)) == len(past)
        # Filing keeps quiet about a write that failed.
        assert not (_FILES and unfiled.oldest(connection, learner, 1))
    return counted


def main(writers: int, seconds: float) -> None:
    """Says when it is ready, starts when it is told to, and prints its turns and CPU seconds."""
    with closing(open_ledger(Settings(_env_file=None))) as ledger, ThreadPoolExecutor(writers) as pool:
        with ledger.write() as connection:
            if not holdings.enrolled(connection):
                holdings.enrol(connection, "index", "none", local=False)
        store, memory = PreparedStore(ledger), SimpleNamespace(ledger=ledger, curriculum=Curriculum.load())
        print("ready", flush=True)
        input()
        start = time.monotonic() + _WARMING_SECONDS
        runs = [pool.submit(take_turns, store, memory, start, start + seconds) for _ in range(writers)]
        time.sleep(_WARMING_SECONDS)
        before = time.process_time()
        time.sleep(seconds)
        used = time.process_time() - before
        print(json.dumps([sum(run.result() for run in runs), used]))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
