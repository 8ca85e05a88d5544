"""A `meno serve` whose worker tells, when signalled, how much memory it has in use.

Resident memory moves by megabytes from one second to the next, which hides a leak in a short run.
"""

import ctypes
import gc
import json
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.server import eventually

PRELUDE = "from benchmarks.faults import weighing; weighing.listen()"
# Gunicorn leaves this one alone, so the worker inherits its handler.
_SIGNAL = signal.SIGURG
# In the server's working directory.
_FILE = "weight.json"

_mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None)
AVAILABLE = _mallinfo is not None
# Its answer is ten counters. Two of them are the bytes in use: in mapped blocks, and in the heap.
_MAPPED, _IN_HEAP = 4, 7


class _MallocInfo(ctypes.Structure):
    _fields_ = (("counters", ctypes.c_size_t * 10),)


class Weight(NamedTuple):
    # Python keeps objects of up to 512 bytes in its own pools. Larger ones, and native code, use malloc.
    small_objects: int
    malloc_bytes: int


def _tell_weight(*_: object) -> None:
    gc.collect()
    # What has survived is not walked again, which would take a third of a second each time.
    gc.freeze()
    counters = _mallinfo().counters
    draft = Path(f"{_FILE}.draft")
    draft.write_text(json.dumps(Weight(sys.getallocatedblocks(), counters[_MAPPED] + counters[_IN_HEAP])))
    draft.replace(_FILE)


def listen() -> None:
    _mallinfo.restype = _MallocInfo
    signal.signal(_SIGNAL, _tell_weight)


def weigh(worker: psutil.Process) -> Weight:
    file = Path(worker.cwd(), _FILE)
    file.unlink(missing_ok=True)
    worker.send_signal(_SIGNAL)
    eventually(file.exists)
    return Weight(*json.loads(file.read_text()))
