"""Strangers and guests send bodies of 4 MiB that swell when parsed. Each is refused, within the memory cap."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import requests

from benchmarks.faults.memory_cap import CappedServer
from benchmarks.faults.questions import question
from benchmarks.faults.stage import Stage, report
from tests.support.learner import Learner

_SIZE = (4 << 20) - 100
_OBJECTS = b"[" + b"{}," * (_SIZE // 3) + b"{}]"
# One emoji makes Python keep four bytes for every character of the text.
_WIDE_TEXT = json.dumps({"message": "😀" + "a" * _SIZE}, ensure_ascii=False).encode()
_TURN = {"question": "Why?", "answer": "😀" + "so " * 66_000}
_LONG_HISTORY = json.dumps({"message": "And?", "incognito": True, "history": [_TURN] * 20}).encode()
# Who sends what where, and what they may be told.
_CASES = (
    ("no credential, to sign in", False, "/api/account/sign-in", _OBJECTS, {413}),
    ("no credential, to chat", False, "/api/chat", _OBJECTS, {401}),
    ("a guest's empty objects", True, "/api/chat", _OBJECTS, {400, 503}),
    ("a guest's wide text", True, "/api/chat", _WIDE_TEXT, {400, 503}),
    ("a guest's longest history", True, "/api/chat", _LONG_HISTORY, {200, 503}),
)


def _statuses(url: str, token: str | None, body: bytes, at_once: int) -> Counter[int]:
    """Every other body is chunked. 0 stands for a broken connection."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def send(number: int) -> int:
        try:
            data = iter([body]) if number % 2 else body
            return requests.post(url, data=data, headers=headers, timeout=120).status_code
        except requests.ConnectionError:
            return 0

    with ThreadPoolExecutor(at_once) as pool:
        return Counter(pool.map(send, range(at_once)))


def _baseline(stage: Stage) -> None:
    for name, as_guest, path, body, _ in _CASES:
        with stage.part("baseline") as part:
            capped = CappedServer(part, PYTHONPATH=stage.options.checkout.resolve() / "api")
            token = Learner(capped.server.url).token if as_guest else None
            _statuses(capped.server.url + path, token, body, 8)
            report(f"baseline, 8 of {name}", "killed" if capped.was_killed() else f"{capped.peak_mb()} MB")


def run(stage: Stage) -> None:
    if stage.options.checkout:
        _baseline(stage)
    capped = CappedServer(stage, forked=stage.short)
    guest = Learner(url := capped.server.url)
    guest.chat(question(0))
    capped.check("peak before")
    for at_once in (8,) if stage.short else (8, 200):
        for name, as_guest, path, body, expected in _CASES[:3] if stage.short else _CASES:
            statuses = _statuses(url + path, guest.token if as_guest else None, body, at_once)
            capped.check(f"{at_once} of {name}, answered {dict(statuses)}")
            assert statuses.keys() <= expected and statuses.keys() != {503}
    assert guest.chat(question(1))["reply"]
