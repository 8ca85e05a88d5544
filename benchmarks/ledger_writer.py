"""One process of `benchmarks.ledger_writes`. It runs on any release, so it uses the released import paths.

A turn here makes the writes of that release's own turn, with the default settings for a hosted model. The first
release counts the turn and stores the exchange. Later ones also check and charge the learner's quotas, queue the
exchange for reflection, and read, summarise and write its problem. Vectors are ready-made, and nothing is recalled.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from importlib.util import find_spec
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
_NO_LIMIT = 10**9
_IS_FIRST_RELEASE = find_spec("meno.learning.filing") is None
if not _IS_FIRST_RELEASE:
    from meno.accounts.metering import Meter, current_meter
    from meno.accounts.quotas import LearnerQuotas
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


class Turns:
    """What the learners of one process share."""

    def __init__(self, ledger: Any, settings: Settings) -> None:
        self.ledger, self._settings, self._store = ledger, settings, PreparedStore(ledger)
        # A chat's exchange names its problem, so filing it needs no vector.
        recall = SimpleNamespace(stored_vector=lambda *_: None)
        self._memory = SimpleNamespace(ledger=ledger, curriculum=Curriculum.load(), recall=recall)
        own = () if _IS_FIRST_RELEASE else (LearnerQuotas(ledger, settings),)
        self._quotas = Quotas(ledger, _NO_LIMIT, _NO_LIMIT, *own)

    def take(self, learner: str, past: list[str]) -> None:
        """`past` holds the ids of the learner's exchanges, and gains one."""
        exchange, continuing = _exchange(past), len(past) % _TURNS_IN_A_CONVERSATION > 0
        past.append(exchange.id)
        if _IS_FIRST_RELEASE:
            with self._quotas.turn(learner, now()):
                pass
            self._store.add(learner, exchange, continuing=continuing)
            return
        own = self._quotas.learner_quotas
        metering = current_meter.set(Meter(own, learner, "embedding", is_admitted=True))
        self._quotas.admit_turn(learner, storing=True)
        with self._quotas.turn(learner, now()):
            # The question, and the pieces of the exchange.
            own.charge(learner, "embedding", 1 + _PIECES)
        quiet = timedelta(seconds=self._settings.reflection_quiet_seconds)
        self._store.add(learner, exchange, continuing=continuing, latest=True, reflect_in=quiet)
        catch_up(self._memory, learner, exchanges.has_id(exchange.id))
        current_meter.reset(metering)
        own.record_step(learner)


def take_turns(turns: Turns, start: float, end: float) -> int:
    """As one learner. Returns how many turns ended between the two times."""
    learner = Sessions(turns.ledger).new_guest().learner_id
    past: list[str] = []
    counted = 0
    while True:
        turns.take(learner, past)
        if (moment := time.monotonic()) > end:
            break
        counted += moment > start
    with turns.ledger.read() as connection:
        assert len(exchanges.keys_where(connection, learner)) == len(past)
        # Filing keeps quiet about a write that failed.
        assert _IS_FIRST_RELEASE or not unfiled.oldest(connection, learner, 1)
    return counted


def main(writers: int, warming: float, seconds: float) -> None:
    """Says when it is ready, starts when it is told to, and prints its turns and CPU seconds."""
    settings = Settings(_env_file=None)
    with closing(open_ledger(settings)) as ledger, ThreadPoolExecutor(writers) as pool:
        with ledger.write() as connection:
            if not holdings.enrolled(connection):
                holdings.enrol(connection, "index", "none", local=False)
        turns = Turns(ledger, settings)
        print("ready", flush=True)
        input()
        start = time.monotonic() + warming
        runs = [pool.submit(take_turns, turns, start, start + seconds) for _ in range(writers)]
        time.sleep(warming)
        before = time.process_time()
        time.sleep(seconds)
        used = time.process_time() - before
        print(json.dumps([sum(run.result() for run in runs), used]))


if __name__ == "__main__":
    main(int(sys.argv[1]), *map(float, sys.argv[2:]))
