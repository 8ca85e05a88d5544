"""Time from question text to ranked memories, for Meno and the plain design in one run.

python -m benchmarks.recall_speed DATA/recall [--sizes 1000 10000 100000]
"""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.filling import Pool, add_learner
from benchmarks.plain_design import PlainDesign
from benchmarks.stores import open_memory
from meno.ledger.queries.filters import Filter
from meno.memory.recall.search import Query
from meno.memory.system import Memory
from meno.search.embedding import Embedder, OnnxEmbedder

EACH = 500
LARGE = 20_000
Search = Callable[[str, str], object]


def as_chat(memory: Memory) -> Search:
    scope = Filter(agent_type="normal", language="python")
    return lambda learner, text: memory.recall.search(learner, Query(text=text, filter=scope, floor=True))


def milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - started)


def timings(search: Search, learners: Sequence[str], queries: Sequence[str]) -> list[float]:
    return [
        milliseconds(partial(search, learners[n % len(learners)], text)) for n, text in enumerate(queries)
    ]


def cell(times: Sequence[float]) -> str:
    return f"{np.median(times):.1f} / {np.percentile(times, 95):.1f}"


class Run:
    def __init__(self, folder: Path, embedder: Embedder, pool: Pool, stack: ExitStack) -> None:
        self.folder, self.embedder, self.pool, self.stack = folder, embedder, pool, stack
        self.plain = PlainDesign(folder / "plain")
        self.learners: list[str] = []
        self.stores: dict[str, tuple[Search, Sequence[str]]] = {}
        self.cold: dict[str, list[float]] = {}
        self.plain_warm: dict[str, list[float]] = {}
        self.plain_cold: dict[str, list[float]] = {}

    def grow_to(self, size: int) -> None:
        with open_memory(self.embedder, self.folder / "growing") as memory:
            while len(self.learners) * EACH < size:
                drawn = self.pool.draw(EACH, seed=len(self.learners))
                self.learners.append(add_learner(memory, drawn).learner_id)
                self.plain.add(self.learners[-1], drawn)
            memory.catch_up()
        label = f"{size:,}"
        sample = random.Random(0).sample(self.learners, min(40, len(self.learners)))
        self.plain.reopen()
        self.plain_cold[label] = timings(self.plain.search, sample, self.pool.queries[: len(sample)])
        self.plain_warm[label] = timings(self.plain.search, sample, self.pool.queries[:100])
        self.keep(label, shutil.copytree(self.folder / "growing", self.folder / label), sample)

    def add_large_learner(self) -> None:
        with open_memory(self.embedder, self.folder / "large") as memory:
            learner = add_learner(memory, self.pool.draw(LARGE, seed=0)).learner_id
            memory.catch_up()
        self.keep(f"one learner with {LARGE:,}", self.folder / "large", [learner])

    def keep(self, label: str, directory: Path, learners: Sequence[str]) -> None:
        """First touch is each learner's first question after a start."""
        memory = self.stack.enter_context(open_memory(self.embedder, directory))
        memory.catch_up()
        self.stores[label] = (as_chat(memory), learners)
        self.cold[label] = timings(as_chat(memory), learners, self.pool.queries[: len(learners)])

    def warm(self) -> dict[str, list[float]]:
        """In turns, so that a change in the machine's speed touches every row alike."""
        exact = OnnxEmbedder("fp32")
        contenders = self.stores | {
            "int8": (lambda _, text: self.embedder.embed([text]), [""]),
            "fp32": (lambda _, text: exact.embed([text]), [""]),
        }
        times: dict[str, list[float]] = {label: [] for label in contenders}
        for start in range(0, len(self.pool.queries), 40):
            for label, (search, learners) in contenders.items():
                times[label] += timings(search, learners, self.pool.queries[start : start + 40])
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    arguments = parser.parse_args()
    embedder = OnnxEmbedder("int8")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        run = Run(Path(scratch), embedder, Pool.load(arguments.folder, embedder), stack)
        for size in sorted(arguments.sizes):
            run.grow_to(size)
        run.add_large_learner()
        warm = run.warm()
    print(
        "Milliseconds, median / p95\n| Exchanges | Meno, warm | Meno, first touch | Plain, warm | Plain, first touch |"
    )
    for label in run.stores:
        columns = (warm, run.cold, run.plain_warm, run.plain_cold)
        print(f"| {label} | " + " | ".join(cell(c[label]) if label in c else "" for c in columns) + " |")
    for precision in ("int8", "fp32"):
        print(f"| the {precision} embedding call alone | {cell(warm[precision])} | | | |")
    *_, smaller, largest, large_learner = run.stores
    for label, slow, fast in (
        (f"Plain design / Meno at {largest}", run.plain_warm[largest], warm[largest]),
        (f"Meno at {largest} / at {smaller}", warm[largest], warm[smaller]),
        (f"Meno at {largest} / the fp32 embedding call", warm[largest], warm["fp32"]),
        (f"{large_learner} / with {EACH}", warm[large_learner], warm[smaller]),
    ):
        print(f"{label}: {np.median(slow) / np.median(fast):.2f}")


if __name__ == "__main__":
    main()
