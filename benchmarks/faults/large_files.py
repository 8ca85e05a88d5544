"""The largest import, wrong files of that size, and exports that nobody reads, under a real memory cap."""

import json
import random
import socket
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, cycle, islice, repeat
from pathlib import Path

from benchmarks.faults.memory_cap import CappedServer
from benchmarks.faults.stage import Stage, report
from tests.support.learner import Learner, document

_EXPORTS = 10
# How each begins, what it repeats, and what the refusal must say. An emoji makes Python's text four times as large.
_WRONG_FILES = {
    "empty records": ("[", "{},", "field required"),
    "one string": ('[{"answer": "', "x" * 5000 + "😀", "too large"),
    "deep nesting": ("", "[", "nested"),
    "one record's keys": ("[{", '"key":1,', "too large"),
    "not JSON": ("", "Dear diary, ", "not JSON"),
}
_WORDS = "list tuple loop index value key function class returns raises sorts copies each when because the a".split()  # noqa: SIM905


def _write(path: Path, start: str, parts: Iterator[str], end: str, size: int) -> int:
    """Returns how many parts fitted."""
    with path.open("wb") as file:
        file.write(start.encode())
        for fitted, part in enumerate(map(str.encode, parts)):
            if file.tell() + len(part) + len(end) > size:
                file.write(end.encode())
                return fitted
            file.write(part)
    raise AssertionError("the parts ran out")


def _exchanges(embedded_every: int) -> Iterator[str]:
    """Of a tutor's length. Most are marked as stopped, which spares the hour that embedding them all takes."""
    words = random.Random(0)
    for number in count():
        record = {
            "id": number,
            "conversation_id": number // 5,
            "question": " ".join(words.choices(_WORDS, k=20)) + "?",
            "answer": "\n\n".join(" ".join(words.choices(_WORDS, k=100)) + " 🙂." for _ in range(6)),
            "stopped": number % embedded_every > 0,
        }
        yield ("," if number else "") + json.dumps(record, ensure_ascii=False)


def _upload(learner: Learner, path: Path, status: int) -> dict:
    with path.open("rb") as file:
        return document(learner.request("POST", "/api/import", data=file), status)


def _unread_export(port: int, learner: Learner, kind: str) -> socket.socket:
    client = socket.create_connection(("127.0.0.1", port), timeout=600)
    head = (
        f"GET /api/export?format={kind} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {learner.token}"
    )
    client.sendall(f"{head}\r\n\r\n".encode())
    return client


def _longest_write(learner: Learner, until: Future) -> float:
    longest = 0.0
    while not until.done():
        started = time.monotonic()
        document(learner.request("PUT", "/api/me/retention", json={"days": 3650}))
        longest = max(longest, time.monotonic() - started)
        time.sleep(0.25)
    return longest


def run(stage: Stage) -> None:
    capped = CappedServer(stage)
    url, path = capped.server.url, stage.folder / "upload.json"
    ada, bystander = Learner(url), Learner(url)
    bystander.chat("What is a tuple?")
    capped.check("peak after a chat")

    for name, (start, unit, refusal) in _WRONG_FILES.items():
        _write(path, start, repeat(unit * (65536 // len(unit))), "", (6 if stage.short else 60) << 20)
        with ThreadPoolExecutor(2) as pool:
            refusals = pool.map(
                lambda who: _upload(who, path, 400)["detail"], [ada] if stage.short else [ada, bystander]
            )
            assert all(refusal in detail for detail in refusals), name
        capped.check(f"peak after {name}")
    assert not ada.get("/api/me")["has_history"]

    size = 100 << 10 if stage.short else 64 << 20
    total, started = _write(path, '{"exchanges": [', _exchanges(20), "]}", size), time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(_upload, ada, path, 200)
        report("longest write beside the import", f"{_longest_write(bystander, importing):.2f} s")
    assert importing.result()["imported"] == total
    capped.check(f"peak after importing {total:,} exchanges in {time.monotonic() - started:.0f} s")
    assert _upload(ada, path, 200)["skipped"] == total

    with ExitStack() as unread:
        kinds = islice(cycle(("json", "markdown")), _EXPORTS)
        clients = [unread.enter_context(_unread_export(capped.server.port, ada, kind)) for kind in kinds]
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 200"}
        bystander.chat("And a list?")
        assert len(ada.exchanges()) == total
        capped.check(f"peak with {_EXPORTS} unread exports")
