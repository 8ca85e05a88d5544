"""Turns' worth of ledger writes in a second: the quota's count, then the exchange, already encoded.

python -m benchmarks.ledger_writes [--seconds 5]. It starts its own PostgreSQL, so `initdb` must be on PATH.
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier
from typing import Any

import numpy as np

from meno.accounts.sessions import Sessions
from meno.core.fields import now
from meno.ledger.opening import open_ledger
from meno.ledger.queries import holdings
from meno.ledger.records import TERM, Encoding, Exchange, Source, new_id
from meno.memory.store import Store
from meno.settings import Settings
from meno.tutor.quotas import Quotas
from tests.support.daemons import Postgres

_LEARNERS = 20
_PIECES, _DIMENSIONS, _TERMS = 3, 384, 100
_RECALLED = 3


class PreparedStore(Store):
    """Its one encoding stands for every exchange's."""

    def __init__(self, ledger: Any) -> None:
        self.ledger, self.changed = ledger, lambda: None
        vectors = np.random.default_rng(0).standard_normal((_PIECES, _DIMENSIONS), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self._encoding = Encoding("none", vectors, np.zeros((_PIECES, 2), np.int32), np.zeros(_TERMS, TERM))

    def encode(self, exchange: Exchange) -> Encoding:
        return self._encoding


def take_turns(settings: Settings, seconds: float, start: Barrier) -> float:
    with closing(open_ledger(settings)) as ledger:
        store, quotas = PreparedStore(ledger), Quotas(ledger, 10**9, 10**9)
        pasts: dict[str, list[str]] = {Sessions(ledger).new_guest().learner_id: [] for _ in range(_LEARNERS)}
        start.wait(60)
        began, turns = time.perf_counter(), 0
        while (took := time.perf_counter() - began) < seconds:
            learner, past = list(pasts.items())[turns % _LEARNERS]
            exchange = Exchange(
                id=new_id(),
                request_id=new_id(),
                conversation_id="talk",
                question="Why does this loop skip every other item? " * 4,
                answer="Removing from a list shifts the rest to the left. " * 25,
                agent_type="normal",
                language="python",
                difficulty="beginner",
                created_at=now(),
                sources=tuple(Source(one, 0.8, 0.8) for one in past[-_RECALLED:]),
            )
            with quotas.turn(learner, now()):
                past.append(store.add(learner, exchange).id)
            turns += 1
        return turns / took


def measure(url: str | None, processes: int, seconds: float) -> float:
    spawning = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, spawning.Manager() as shared:
        settings = Settings(_env_file=None, data_dir=Path(folder), database_url=url)
        with closing(open_ledger(settings)) as ledger, ProcessPoolExecutor(processes, spawning) as pool:
            with ledger.write() as connection:
                holdings.enrol(connection, "index", "none", local=False)
            start = shared.Barrier(processes)
            runs = [pool.submit(take_turns, settings, seconds, start) for _ in range(processes)]
            return sum(run.result() for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5)
    seconds = parser.parse_args().seconds
    print("| Ledger | Processes | Turns a second |\n| --- | --- | --- |")
    with Postgres() as server:
        for name, new_url in (("SQLite", lambda: None), ("PostgreSQL", server.new_database)):
            for processes in (1, 2):
                print(f"| {name} | {processes} | {measure(new_url(), processes, seconds):.0f} |", flush=True)


if __name__ == "__main__":
    main()
