"""Turns' worth of ledger writes in a second, by many learners at once. `ledger_writer.py` says what a turn does.

python -m benchmarks.ledger_writes [--checkout DIR] [--seconds 15] [--writers 16] [--processes 1 2] [--delay-ms 2]

It starts its own PostgreSQL, so `initdb` must be on PATH. The writers are threads, shared out among the processes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.daemons import Postgres
from tests.support.delay_proxy import delayed
from tests.support.server import clean_environment

_HERE = Path(__file__).parents[1]
# Until then, connections are still being opened and statements prepared.
_WARMING_SECONDS = 3


class DurablePostgres(Postgres):
    """It waits for the disk at each commit, as a real one does."""

    def command(self) -> list[str]:
        return [*super().command(), "--fsync=on", "--full_page_writes=on"]

    def cpu_seconds(self) -> float:
        """Of all its processes, with those that have ended."""
        parent, total = psutil.Process(self.process.pid), 0.0
        for process in (parent, *parent.children()):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total


def measure(
    checkout: Path, server: DurablePostgres, url: str | None, writers: int, processes: int, seconds: float
) -> tuple[float, float, float]:
    """Turns a second, and the milliseconds of Meno's CPU and of PostgreSQL's for each."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        env = clean_environment(
            PYTHONPATH=checkout.resolve() / "api", MENO_DATA_DIR=folder, MENO_DATABASE_URL=url
        )
        command = [sys.executable, "-m", "benchmarks.ledger_writer"]
        command += map(str, (writers // processes, _WARMING_SECONDS, seconds))
        started = []
        for _ in range(processes):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            started.append(stack.enter_context(subprocess.Popen(command, env=env, cwd=_HERE, **pipes)))
            assert started[-1].stdout.readline() == "ready\n"
        for process in started:
            print(file=process.stdin, flush=True)
        time.sleep(_WARMING_SECONDS)
        before = server.cpu_seconds()
        time.sleep(seconds)
        served = server.cpu_seconds() - before
        turns, cpu = map(sum, zip(*(json.loads(process.stdout.read()) for process in started), strict=True))
    return turns / seconds, 1000 * cpu / turns, 1000 * served / turns


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--checkout", type=Path, help="another Meno to compare with")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--writers", type=int, default=16)
    parser.add_argument("--processes", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--delay-ms", type=float, default=2, help="added to each round trip")
    parser.add_argument("--sqlite", action="store_true", help="measure SQLite too")
    given = parser.parse_args()
    if any(count < 1 or given.writers % count for count in given.processes):
        parser.error("--processes: each must divide --writers")
    checkouts = [_HERE, *filter(None, [given.checkout])]
    heads = ["Ledger", "Processes", "Turns a second", "Meno's CPU for each, ms", "PostgreSQL's, ms"]
    heads += (
        ["The checkout's turns", "Meno's CPU", "PostgreSQL's", "Ratio of turns"] if given.checkout else []
    )
    print(f"| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")
    with DurablePostgres() as server, delayed(server.port, given.delay_ms / 1000) as port:
        cases = [("PostgreSQL", count) for count in given.processes] + [("SQLite", 1)] * given.sqlite
        for name, processes in cases:
            results = []
            for checkout in checkouts:
                url = server.new_database().replace(f":{server.port}/", f":{port}/")
                chosen = url if name == "PostgreSQL" else None
                results.append(measure(checkout, server, chosen, given.writers, processes, given.seconds))
            cells = [f"{figure:.1f}" for result in results for figure in result]
            cells += [f"{results[0][0] / results[1][0]:.2f}"] if given.checkout else []
            print(f"| {name} | {processes} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
