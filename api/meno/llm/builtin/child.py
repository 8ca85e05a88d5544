"""Child processes that cannot outlive the server.

A child gets its orders as one JSON line on stdin, where no process listing shows them, and reports in JSON
lines. The server holds stdin open. However the server ends, the pipe closes, and the child exits.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

# The server's secrets, and the variables through which llama.cpp would override its orders.
_WITHHELD_VARIABLES = ("MENO_", "OPENAI_", "ANTHROPIC_", "LLAMA_ARG_", "LLAMA_API_")


class Child:
    """The server's end."""

    def __init__(self, module: str, **orders: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD_VARIABLES)
            },
            # A child that inherited the listening socket or the directory lock would block the next start.
            close_fds=True,
            # Ctrl-C is for the server, which may want to finish a reply first.
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._orders, self._reports = self._process.stdin, self._process.stdout
        # A child that is dead already shows in its exit status.
        with suppress(BrokenPipeError):
            self._orders.write(json.dumps(orders).encode() + b"\n")
            self._orders.flush()

    def reports(self) -> Iterator[dict[str, Any]]:
        """Ends when the child does."""
        return (json.loads(line) for line in self._reports if line.endswith(b"\n"))

    def kill(self) -> None:
        self._process.kill()

    def wait(self) -> int:
        """Block until the child has ended, and release its pipes."""
        status = self._process.wait()
        self._reports.close()
        with suppress(BrokenPipeError):
            self._orders.close()
        return status


def attach() -> tuple[dict[str, Any], Callable[..., None]]:
    """The child's end: its orders, and a function that reports its keyword arguments."""
    line = sys.stdin.buffer.readline()
    if not line:
        sys.exit(0)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    # What libraries print must not be taken for a report.
    reports = os.dup(1)
    os.dup2(2, 1)

    def report(**fields: object) -> None:
        try:
            os.write(reports, json.dumps(fields).encode() + b"\n")
        except BrokenPipeError:
            os._exit(0)

    return json.loads(line), report


def _exit_with_server() -> None:
    os.read(0, 1)
    os._exit(0)
