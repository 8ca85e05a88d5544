"""Times /healthz from a process of its own, which a scenario's hundreds of threads cannot delay."""

import select
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException

# What is recorded for a check that failed, or had no answer by then.
SILENT_SECONDS = 10


@contextmanager
def probing(port: int) -> Iterator[list[float]]:
    """The list gets each check's seconds at the end."""
    seconds: list[float] = []
    command = [sys.executable, "-I", __file__, str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
        yield seconds
        seconds += map(float, probe.communicate()[0].split())


def _check(port: int) -> float:
    began, connection = time.monotonic(), HTTPConnection("127.0.0.1", port, timeout=SILENT_SECONDS)
    try:
        connection.request("GET", "/healthz")
        return time.monotonic() - began if connection.getresponse().status == 200 else SILENT_SECONDS
    except (OSError, HTTPException):
        return SILENT_SECONDS
    finally:
        connection.close()


if __name__ == "__main__":
    found = [_check(int(sys.argv[1]))]
    # Until its input is closed.
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        found.append(_check(int(sys.argv[1])))
    print(*found)
