"""The largest import, wrong files of that size, and exports that nobody reads, under a real memory cap."""

import json
import random
import socket
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, cycle, islice, repeat
from pathlib import Path

from benchmarks.faults.memory_cap import CappedServer
from benchmarks.faults.stage import Stage, report, worker_of
from meno.settings import Settings
from tests.support.learner import Learner, document
from tests.support.server import Server

_EXPORTS = 10
# The size of what is stored, and of most wrong files. Storing a file of the largest size would take an hour.
_STORED_BYTES = 60 << 20
_LARGEST_BYTES = Settings.model_fields["max_import_mb"].default << 20
_EMBEDDED_EVERY = 20
_EXPORT_START = '{"exchanges": ['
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


def _write_wrong(path: Path, name: str, size: int) -> None:
    start, unit, _ = _WRONG_FILES[name]
    _write(path, start, repeat(unit * (65536 // len(unit))), "", size)


def _exchange(number: int) -> str:
    """Of a tutor's length. Most are marked as stopped, which spares the time that embedding them takes."""
    words = random.Random(number)
    record = {
        "id": number,
        "conversation_id": number // 5,
        "question": " ".join(words.choices(_WORDS, k=20)) + "?",
        "answer": "\n\n".join(" ".join(words.choices(_WORDS, k=100)) + " 🙂." for _ in range(8)),
        "stopped": number % _EMBEDDED_EVERY > 0,
    }
    return json.dumps(record, ensure_ascii=False)


def _write_export(path: Path, records: Iterator[str], size: int) -> int:
    """Returns how many exchanges it holds."""
    return 1 + _write(path, _EXPORT_START + next(records), ("," + record for record in records), "]}", size)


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


def _peak_mb(server: Server) -> int:
    status = Path(f"/proc/{worker_of(server).pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


def _peak_of_reading(stage: Stage, checkout: Path, path: Path) -> int:
    """Of a new worker with no cap, by the time that it has refused the file or begun to store it."""
    with stage.part("reading") as part, path.open("rb") as file:
        server = part.server(PYTHONPATH=checkout.resolve() / "api").start()
        streamed = {"Accept": "text/event-stream"}
        with Learner(server.url).request("POST", "/api/import", streamed, data=file, stream=True) as answer:
            assert answer.status_code in (200, 400), answer.text
            return _peak_mb(server)


def _compare(stage: Stage, name: str, path: Path) -> None:
    if baseline := stage.options.checkout:
        ours, theirs = (_peak_of_reading(stage, one, path) for one in (Path(__file__).parents[2], baseline))
        report(f"peak of reading {name}", f"{ours} MB, against the baseline's {theirs}: {ours / theirs:.2f}")


def _send_wrong_files(stage: Stage, capped: CappedServer, senders: Sequence[Learner], path: Path) -> None:
    sizes = [(name, 6 << 20 if stage.short else _STORED_BYTES) for name in _WRONG_FILES]
    for name, size in sizes if stage.short else [*sizes, ("empty records", _LARGEST_BYTES)]:
        _write_wrong(path, name, size)
        if (name, size) == sizes[0]:
            _compare(stage, f"{size >> 20} MiB of {name}", path)
        with ThreadPoolExecutor(len(senders)) as pool:
            for refusal in pool.map(lambda who: _upload(who, path, 400), senders):
                assert _WRONG_FILES[name][2] in refusal["detail"], refusal
        capped.check(f"peak after {len(senders)} of {size >> 20} MiB: {name}")


def run(stage: Stage) -> None:
    capped = CappedServer(stage, forked=stage.short)
    url, path = capped.server.url, stage.folder / "upload.json"
    ada, bystander = Learner(url), Learner(url)
    bystander.chat("What is a tuple?")
    capped.check("peak after a chat")
    _send_wrong_files(stage, capped, [ada] if stage.short else [ada, bystander], path)
    assert not ada.get("/api/me")["has_history"]

    size, largest = (100 << 10, 1 << 20) if stage.short else (_STORED_BYTES, _LARGEST_BYTES)
    total = _write_export(path, map(_exchange, count()), size)
    _compare(stage, f"{total:,} exchanges", path)
    started = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(_upload, ada, path, 200)
        report("longest write beside the import", f"{_longest_write(bystander, importing):.2f} s")
    assert importing.result()["imported"] == total
    capped.check(f"peak after importing {total:,} exchanges in {time.monotonic() - started:.0f} s")

    # Each record is read, checked and looked up like a new one.
    repeated, started = _write_export(path, cycle(map(_exchange, range(total))), largest), time.monotonic()
    assert _upload(ada, path, 200)["skipped"] == repeated
    capped.check(f"peak after {largest >> 20} MiB of them over again in {time.monotonic() - started:.0f} s")

    with ExitStack() as unread:
        kinds = islice(cycle(("json", "markdown")), _EXPORTS)
        for kind in kinds:
            client = unread.enter_context(_unread_export(capped.server.port, ada, kind))
            assert client.recv(12) == b"HTTP/1.1 200"
        bystander.chat("And a list?")
        assert len(ada.exchanges()) == total
        capped.check(f"peak with {_EXPORTS} unread exports")
