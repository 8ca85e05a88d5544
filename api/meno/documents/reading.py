"""Reads a file in a child process, so that a bad one can cost the server neither memory nor a thread."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import asdict

from meno.documents import kinds
from meno.documents.records import BusyError, Document, Image, Limits, Part, UnreadableError, megabytes

log = logging.getLogger(__name__)

# One child at a time: the server has 512 MB for itself and its children.
_child_slot = threading.BoundedSemaphore(1)
# Held by whoever waits for the slot, so that a book that is read in slices lets them in between two.
_next_in_line = threading.Lock()
# Text of this size is read in milliseconds, so it need not wait behind somebody's PDF.
_SMALL_TEXT_BYTES = 32 * 1024
# Some Pythons cannot start without this. The rest of the environment holds the server's secrets.
_INHERITED = ("LD_LIBRARY_PATH",)
# The child gets no PYTHONPATH, so it is told where this process finds its modules.
_START = "import sys; sys.path[:] = sys.argv[1:]; from meno.documents.child import main; main()"
_DEFAULT_LIMITS = Limits()


def read_file(name: str, content: bytes | int, limits: Limits = _DEFAULT_LIMITS) -> Document | Image:
    """The content decides the kind. Raises `UnreadableError`, or `BusyError` after `limits.wait_seconds`.

    Given an open file's descriptor, neither process holds a PDF or an Office file whole. Its position is moved.
    """
    if isinstance(content, bytes):
        size, start = len(content), content
    else:
        size, start = os.fstat(content).st_size, os.pread(content, _SMALL_TEXT_BYTES, 0)
    if size > limits.file_bytes:
        raise UnreadableError(
            "too_large", f"This file is larger than the {megabytes(limits.file_bytes)} that can be read."
        )
    if kinds.recognise(start) == "text" and size <= _SMALL_TEXT_BYTES:
        return kinds.read(name, start, limits)
    _take_slot(limits.wait_seconds)
    try:
        return _result(_run_child(name, content, limits))
    finally:
        _child_slot.release()


def _take_slot(wait_seconds: float) -> None:
    deadline = time.monotonic() + wait_seconds
    if not _next_in_line.acquire(timeout=wait_seconds):
        raise BusyError
    try:
        if not _child_slot.acquire(timeout=max(0, deadline - time.monotonic())):
            raise BusyError
    finally:
        _next_in_line.release()


def _run_child(name: str, content: bytes | int, limits: Limits) -> bytes:
    descriptor, piped = (None, content) if isinstance(content, bytes) else (content, b"")
    request = json.dumps({"name": name, "limits": asdict(limits), "descriptor": descriptor}).encode()
    cache = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    too_slow = UnreadableError(
        "too_complex",
        f"This file took more than {limits.seconds:g} seconds to read. Try only the part that you need.",
    )
    try:
        # Not `subprocess.run`: joining the request and the content for it would copy the content.
        with subprocess.Popen(
            [sys.executable, "-I", "-S", *cache, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=() if descriptor is None else (descriptor,),
            env={key: os.environ[key] for key in _INHERITED if key in os.environ},
        ) as child:
            assert child.stdin
            try:
                child.stdin.write(request + b"\n")
                answer, errors = child.communicate(piped, timeout=limits.seconds)
            finally:
                child.kill()
    except subprocess.TimeoutExpired:
        raise too_slow from None
    if child.returncode == -signal.SIGXCPU:
        raise too_slow
    if child.returncode < 0:
        # Native code that is refused memory aborts, and the kernel kills a child first when it has none.
        log.warning("The file reader was ended by signal %d", -child.returncode)
        raise kinds.out_of_memory()
    if child.returncode:
        raise RuntimeError(f"The file reader failed: {errors.decode(errors='replace')[-2000:]}")
    return answer


def _result(answer: bytes) -> Document | Image:
    """A line of JSON, then a picture's bytes. Never a pickle: the child has parsed a stranger's file."""
    line, _, picture = answer.partition(b"\n")
    fields = json.loads(line)
    if "reason" in fields:
        raise UnreadableError(**fields)
    if picture:
        return Image(content=picture, **fields)
    parts = tuple(Part(**part | {"chapters": tuple(part["chapters"])}) for part in fields["parts"])
    return Document(**fields | {"parts": parts, "warnings": tuple(fields["warnings"])})
