"""What a scenario is given: a scratch folder, a scripted model, and servers that do not outlive it."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import COLD_START, Server


class UnavailableError(Exception):
    """This machine cannot produce the fault."""


@dataclass(frozen=True)
class Stage:
    folder: Path
    llm: ScriptedLLM
    short: bool
    undo: ExitStack

    def server(self, **env: object) -> Server:
        server = Server(self.folder, self.llm, **{"command": None if self.short else COLD_START} | env)
        self.undo.callback(_end, server)
        return server


def _end(server: Server) -> None:
    if server.process and server.process.poll() is None:
        kill(server)


def kill(server: Server) -> None:
    """Returns once the worker too has let go of its files."""
    children = psutil.Process(server.process.pid).children()
    server.kill()
    psutil.wait_procs(children, timeout=2)


def worker_of(server: Server) -> psutil.Process:
    [worker] = psutil.Process(server.process.pid).children()
    return worker


def status_of(server: Server) -> str:
    return str(server.stats()["memory_store"]["status"])


def settled(server: Server) -> bool:
    stats = server.stats()
    behind = stats["index"]["backlog"] or stats["index"]["unverified_partitions"]
    return bool(stats["memory_store"]["status"] == "operational" and not behind)


def report(figure: str, value: object) -> None:
    print(f"  {figure}: {value}", flush=True)
