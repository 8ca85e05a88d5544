"""Memory and disk of a real server with a hosted (scripted) model, after every learner has used it.

python -m benchmarks.footprint DATA/recall [--exchanges 10000] [--learners 20 3000]
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.filling import Pool, add_learner
from benchmarks.stores import open_memory
from meno.search.embedding import Embedder, OnnxEmbedder
from tests.support.learner import Learner
from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import COLD_START, Server

# Makes replies of about 1,500 characters, which are embedded in two or three pieces.
ANSWERS_JOINED = 14
CHATS = 300


def megabytes(server: Server) -> str:
    """Resident sizes are added up, which counts twice what gunicorn's two processes share."""
    master = psutil.Process(server.process.pid)
    sizes = [process.memory_full_info() for process in (master, *master.children())]
    return f"{sum(size.rss for size in sizes) / 1e6:.0f} | {sum(size.pss for size in sizes) / 1e6:.0f}"


def measure(embedder: Embedder, pool: Pool, exchanges: int, learners: int) -> str:
    with tempfile.TemporaryDirectory() as scratch, ScriptedLLM() as llm:
        server = Server(scratch, llm, COLD_START)
        with open_memory(embedder, server.data_dir) as memory:
            shares = [len(range(n, exchanges, learners)) for n in range(learners)]
            tokens = [add_learner(memory, pool.draw(share, seed)).token for seed, share in enumerate(shares)]
            memory.catch_up()
        llm.default = pool.entries[0][0].answer
        server.start()
        try:
            idle = megabytes(server)

            def visit(turn: int) -> None:
                learner, question = (
                    Learner(server.url, tokens[turn % learners]),
                    pool.queries[turn % len(pool.queries)],
                )
                learner.stream(question) if turn < CHATS else learner.search(question)

            with ThreadPoolExecutor(8) as visitors:
                list(visitors.map(visit, range(max(CHATS, learners))))
            used = megabytes(server)
            disk = sum(path.stat().st_size for path in server.data_dir.rglob("*") if path.is_file())
        finally:
            server.stop()
    return f"| {exchanges:,} | {learners:,} | {idle} | {used} | {disk / 1e6:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--exchanges", type=int, default=10_000)
    parser.add_argument("--learners", type=int, nargs="+", default=[20, 3000])
    arguments = parser.parse_args()
    embedder = OnnxEmbedder()
    pool = Pool.load(arguments.folder, embedder, ANSWERS_JOINED)
    print(
        f"Vectors for each exchange: {sum(len(e.vectors) for _, e in pool.entries) / len(pool.entries):.1f}"
    )
    print("| Exchanges | Learners | RSS at start, MB | PSS | RSS after use | PSS | Disk, MB |")
    for learners in arguments.learners:
        print(measure(embedder, pool, arguments.exchanges, learners), flush=True)


if __name__ == "__main__":
    main()
