"""Runs inside Pyodide, and makes a program behave as under `python main.py`."""

import io
import linecache
import sys
import traceback
import types
from pathlib import Path

from pyodide.ffi import can_run_sync, run_sync

PROGRAM = "main.py"
_NOT_THE_LEARNERS = ("<meno>", "/_pyodide/", "/pyodide/webloop", "/pyodide/ffi/")


class Keyboard(io.RawIOBase):
    def __init__(self, terminal):
        self._terminal = terminal
        self._unread = b""

    def readable(self):
        return True

    def readinto(self, buffer):
        if not self._unread:
            line = run_sync(self._terminal.waitForLine()) if can_run_sync() else self._terminal.readLine()
            self._unread = f"{line}\n".encode(errors="replace") if isinstance(line, str) else b""
        taken, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)


def _drop_foreign_frames(report):
    report.stack[:] = [
        frame for frame in report.stack if not any(name in frame.filename for name in _NOT_THE_LEARNERS)
    ]
    for related in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if related:
            _drop_foreign_frames(related)


def _describe(error):
    if isinstance(error, ModuleNotFoundError):
        # Pyodide's own advice is to download the package, which cannot be done here.
        error.__notes__ = ["Only Python's standard library is available here."]
    report = traceback.TracebackException.from_exception(error)
    _drop_foreign_frames(report)
    return "".join(report.format())


def main(code, terminal):
    """Returns whether the program failed."""
    sys.stdin = io.TextIOWrapper(io.BufferedReader(Keyboard(terminal)), encoding="utf-8")
    # Unbuffered, so that what was printed before Stop or the time limit is seen.
    streams = [
        io.TextIOWrapper(io.FileIO(number, "w", False), "utf-8", "backslashreplace", write_through=True)
        for number in (1, 2)
    ]
    sys.stdout, sys.stderr = streams
    sys.argv = [PROGRAM]
    Path(PROGRAM).write_text(code, errors="replace")
    linecache.cache[PROGRAM] = (len(code), None, [f"{line}\n" for line in code.split("\n")], PROGRAM)
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    program.__file__ = PROGRAM
    try:
        exec(compile(code, PROGRAM, "exec"), vars(program))
    except SystemExit as leaving:
        if leaving.code in (None, 0):
            return False
        complaint = f"Exit status {leaving.code}\n" if isinstance(leaving.code, int) else f"{leaving.code}\n"
    except BaseException as error:
        complaint = _describe(error)
    else:
        return False
    terminal.write("error", complaint)
    return True
