"""Reads one file: a line of JSON and the file, or its descriptor, come in, and the result goes out."""

import json
import logging
import math
import os
import resource
import sys
import warnings
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from meno.documents import kinds
from meno.documents.records import Image, Limits, UnreadableError


def _confine(limits: Limits) -> None:
    # The parent keeps the time. The limit on processor time ends a child whose parent was killed.
    seconds = math.ceil(limits.seconds) + 1
    for which, bounds in (
        (resource.RLIMIT_AS, (limits.memory_bytes, limits.memory_bytes)),
        (resource.RLIMIT_CPU, (seconds, seconds + 1)),
        (resource.RLIMIT_CORE, (0, 0)),
    ):
        # Refused where the limit is lower already, and for address space on macOS.
        with suppress(ValueError):
            resource.setrlimit(which, bounds)
    # If the machine runs out of memory, Linux should end this process and not the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    limits = Limits(**request["limits"])
    _confine(limits)
    # The parsers remark on every flaw of a file, and quote its text as they do.
    logging.disable()
    warnings.simplefilter("ignore")
    picture = b""
    try:
        descriptor = request["descriptor"]
        content = sys.stdin.buffer.read() if descriptor is None else os.fdopen(descriptor, "rb")
        result = kinds.read(request["name"], content, limits)
    except UnreadableError as error:
        fields: dict[str, Any] = {"reason": error.reason, "message": str(error)}
    else:
        fields = asdict(result)
        if isinstance(result, Image):
            picture = fields.pop("content")
    sys.stdout.buffer.writelines([json.dumps(fields, ensure_ascii=False).encode(), b"\n", picture])
    sys.stdout.buffer.flush()
    # Freeing a parsed book object by object takes longer than ending at once.
    os._exit(0)
