"""500 clients stall, in each way in turn. Others are still answered, and the deadlines end them all."""

import json
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import requests

from benchmarks.faults.health_probe import SILENT_SECONDS, probing
from benchmarks.faults.memory_cap import CappedServer
from benchmarks.faults.questions import question
from benchmarks.faults.stage import Stage, report, worker_of
from tests.support.learner import Learner
from tests.support.scripted_llm import DEFAULT_REPLY, Reply
from tests.support.server import Server, eventually

_CLIENTS, _PROMISED_SECONDS = 500, 2
_UNREAD = "Nobody reads this reply"
# Words that are stored and exported, but not embedded: 20 such exchanges make an export of 1 MB.
_STEP = {"line": 1, "source": "x" * 300, "values": "x" * 300}
_CHECKS = [
    {"outcome": "ran", "block": block, "output": "x" * 1000, "steps": [_STEP] * 6} for block in range(10)
]


@dataclass(frozen=True)
class _Stall:
    opening: str
    # Sent twice a second.
    drip: str = ""


def _rounds(token: str) -> dict[str, list[_Stall]]:
    """The clients of each."""

    def head(request: str, *more: str) -> str:
        usual = ("Host: meno", "Connection: close", f"Authorization: Bearer {token}")
        return "\r\n".join([f"{request} HTTP/1.1", *usual, "Content-Type: application/json", *more, "", ""])

    ask = json.dumps({"message": _UNREAD, "incognito": True})
    file = json.dumps([{"question": "Why?", "answer": "So."}])
    stalls = {
        "silent": _Stall(""),
        "dripping headers": _Stall("GET /healthz HTTP/1.1\r\nHost: meno\r\nCookie: ", "a"),
        "unfinished bodies": _Stall(head("POST /api/session", "Content-Length: 9000") + "{"),
        "dripping bodies": _Stall(head("POST /api/chat", "Content-Length: 4000000") + " " * 100_000, " "),
        "dripping chunks": _Stall(head("POST /api/chat", "Transfer-Encoding: chunked"), "1\r\n \r\n"),
        "dripping imports": _Stall(head("POST /api/import", "Content-Length: 60000000") + "[", " "),
        "dripping after a refusal": _Stall(head("POST /api/session", "Content-Length: 4000000"), " "),
        "unread lists": _Stall(head("GET /api/memories?limit=5")),
        "unread exports": _Stall(head("GET /api/export")),
        "unread streams": _Stall(
            head("POST /api/chat", "Accept: text/event-stream", f"Content-Length: {len(ask)}") + ask
        ),
    }
    waiting = _Stall(head("POST /api/import", f"Content-Length: {len(file)}") + file)
    return {name: [stall] * _CLIENTS for name, stall in stalls.items()} | {
        "2 stalled imports and 160 behind them": [stalls["dripping imports"]] * 2 + [waiting] * 160
    }


@contextmanager
def _stalling(server: Server, stalls: Sequence[_Stall]) -> Iterator[set[int]]:
    """One client for each stall. Gives their ports."""
    clients, done = [], threading.Event()

    def drip() -> None:
        while not done.wait(0.5):
            for client, stall in clients:
                with suppress(OSError):
                    client.send(stall.drip.encode())

    with ExitStack() as undo:
        for stall in stalls:
            client = undo.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(SILENT_SECONDS)
            client.connect(("127.0.0.1", server.port))
            client.sendall(stall.opening.encode())
            client.setblocking(False)
            clients.append((client, stall))
        (dripping := threading.Thread(target=drip)).start()
        undo.callback(dripping.join)
        undo.callback(done.set)
        yield {client.getsockname()[1] for client, _ in clients}


def _still_open(server: Server, ports: set[int]) -> int:
    return sum(
        bool(one.raddr) and one.raddr.port in ports for one in worker_of(server).net_connections("tcp")
    )


def _seconds(learner: Learner, path: str, body: object) -> float:
    began, headers = time.monotonic(), {"Authorization": f"Bearer {learner.token}"}
    with suppress(requests.RequestException):
        if requests.post(learner.target + path, json=body, headers=headers, timeout=SILENT_SECONDS).ok:
            return time.monotonic() - began
    return SILENT_SECONDS


def _use(learner: Learner, chats: int) -> tuple[float, float]:
    """The seconds of the slowest chat, and of an import."""
    chat = max(_seconds(learner, "/api/chat", {"message": question(number)}) for number in range(chats))
    return chat, _seconds(learner, "/api/import", [{"question": question(chats), "answer": "So."}])


def _prepare(stage: Stage, server: Server) -> tuple[Learner, dict[str, list[_Stall]]]:
    """An honest learner, and the ways in which another stalls."""
    slow = Reply("word " * 10, delay=0.1 if stage.short else 2)
    stage.llm.default = lambda body: slow if _UNREAD in json.dumps(body) else DEFAULT_REPLY
    honest, staller = Learner(server.url), Learner(server.url)
    staller.remember(*({"question": f"Why {n}?", "answer": "So.", "checks": _CHECKS} for n in range(20)))
    honest.chat(question(0))
    return honest, _rounds(staller.token)


def _baseline(stage: Stage) -> None:
    """A server for each way, since one that has gone silent may stay so."""
    for name in _rounds(""):
        with stage.part("baseline") as part:
            server = CappedServer(part, PYTHONPATH=stage.options.checkout.resolve() / "api").server
            honest, rounds = _prepare(part, server)
            with _stalling(server, rounds[name]), probing(server.port) as health:
                time.sleep(1)
                chat, imported = _use(honest, 1)
            figures = f"/healthz {max(health):.2f} s, a chat {chat:.2f} s, an import {imported:.2f} s"
            report(f"baseline, {name}", f"{figures} ({SILENT_SECONDS} s means no answer)")


def run(stage: Stage) -> None:
    if stage.options.checkout:
        _baseline(stage)
    capped = CappedServer(stage, forked=stage.short, MENO_CLIENT_TIMEOUT=1.5 if stage.short else None)
    server = capped.server
    honest, rounds = _prepare(stage, server)
    if stage.short:
        rounds = {"all at once": [stall for clients in rounds.values() for stall in clients[:5]]}
    for name, clients in rounds.items():
        stage.llm.requests.clear()
        began = time.monotonic()
        with _stalling(server, clients) as ports, probing(server.port) as health:
            # Turns take their time to start whoever reads them, and a chat waits its turn behind them.
            streams = sum(_UNREAD in client.opening for client in clients)
            eventually(lambda streams=streams: len(stage.llm.requests) >= streams, 120)
            chat, imported = _use(honest, 1 if stage.short else 5)
            held, threads = _still_open(server, ports), worker_of(server).num_threads()
            eventually(lambda ports=ports: not _still_open(server, ports), 120)
            ended = time.monotonic() - began
        report(
            name,
            f"slowest /healthz {max(health):.2f} s, chat {chat:.2f} s and import {imported:.2f} s, "
            f"with {held} connected and {threads} threads; all ended after {ended:.0f} s",
        )
        assert max(*health, chat) < (SILENT_SECONDS if stage.short else _PROMISED_SECONDS)
        assert imported < SILENT_SECONDS
    eventually(lambda: not server.stats()["replies"]["in_progress"])
    capped.check()
