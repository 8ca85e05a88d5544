"""What a scenario is given: a scratch folder, a scripted model, and servers that do not outlive it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import COLD_START, Server, serve_after


class UnavailableError(Exception):
    """This machine cannot produce the fault."""


@dataclass(frozen=True)
class Options:
    """The command line's say in the full forms."""

    kills: int = 1000
    tars: int = 200
    turns: int = 20_000
    megabytes: int = 2000
    # Where `large_ledger` keeps the directory that it builds.
    keep: Path | None = None
    # Another Meno, to measure beside this one.
    checkout: Path | None = None


@dataclass(frozen=True)
class Stage:
    folder: Path
    llm: ScriptedLLM
    short: bool
    undo: ExitStack
    options: Options = field(default_factory=Options)

    def server(self, **env: object) -> Server:
        """Without a `command`, a full form's starts from nothing and a short form's is forked."""
        if "command" not in env and not self.short:
            prelude = env.pop("prelude", "")
            env["command"] = serve_after(prelude) if prelude else COLD_START
        server = Server(self.folder, self.llm, **env)
        self.undo.callback(_end, server)
        return server

    @contextmanager
    def part(self, name: str) -> Iterator["Stage"]:
        """A stage of its own, whose servers and folder are gone afterwards."""
        with ExitStack() as undo:
            (folder := self.folder / name).mkdir()
            undo.callback(shutil.rmtree, folder)
            yield replace(self, folder=folder, undo=undo)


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
