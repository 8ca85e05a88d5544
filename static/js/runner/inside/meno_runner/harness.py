"""Runs inside Pyodide, and makes a program behave as under `python main.py`."""

import gc
import getpass
import importlib
import io
import json
import os
import sys
import time
import types
from contextlib import nullcontext, suppress
from pathlib import Path

from meno_runner import explaining, files
from pyodide.ffi import can_run_sync, run_sync


def _read_line(terminal, is_secret=False):
    """None at the end of the input."""
    line = run_sync(terminal.waitForLine(is_secret)) if can_run_sync() else terminal.readLine(is_secret)
    return line if isinstance(line, str) else None


class Keyboard(io.RawIOBase):
    def __init__(self, terminal):
        self._terminal = terminal
        self._unread = b""

    def readable(self):
        return True

    def readinto(self, buffer):
        if not self._unread and (line := _read_line(self._terminal)) is not None:
            self._unread = f"{line}\n".encode(errors="replace")
        taken, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)


def _connect(terminal):
    sys.stdin = io.TextIOWrapper(io.BufferedReader(Keyboard(terminal)), encoding="utf-8")
    # Unbuffered, so that what was printed before Stop or the time limit is seen.
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.FileIO(number, "w", False), "utf-8", "backslashreplace", write_through=True)
        for number in (1, 2)
    )
    real_sleep = time.sleep

    def sleep(seconds):
        if isinstance(seconds, int | float):
            terminal.rest(1000 * float(seconds))
        real_sleep(seconds)

    def ask_for_password(prompt="Password: ", stream=None, *, echo_char=None):
        terminal.write("output", str(prompt))
        if (line := _read_line(terminal, is_secret=True)) is None:
            raise EOFError
        return line

    time.sleep, getpass.getpass = sleep, ask_for_password


def prepare(imports, terminal):
    """Imports the program's packages, so that the seconds which that takes do not count against it."""
    os.environ["MPLBACKEND"] = "module://meno_runner.plots"
    sys.modules["meno_runner"].draw = terminal.draw
    sys.dont_write_bytecode = True
    for module in json.loads(imports):
        # The program will meet the same error, at its own line.
        with suppress(Exception):
            importlib.import_module(module)


def _execute(program, namespace, terminal):
    """Returns what to complain of, if anything."""
    entry, home = program["entry"], Path.cwd()
    recording = nullcontext()
    if program.get("isStepped"):
        from meno_runner.stepping import Recorder

        recording = Recorder(home, terminal.step)
    sys.argv = [entry]
    sys.path.insert(0, str((home / entry).parent))
    try:
        code = compile(Path(entry).read_text("utf-8"), str(home / entry), "exec")
        with recording:
            exec(code, namespace)
    except SystemExit as leaving:
        if leaving.code not in (None, 0):
            return f"Exit status {leaving.code}\n" if isinstance(leaving.code, int) else f"{leaving.code}\n"
    except BaseException as error:
        return explaining.describe(error, home, program)
    return None


def main(job, terminal):
    """Returns whether the program failed."""
    program, home = json.loads(job), Path.cwd()
    given = files.lay_out(home, program["files"])
    _connect(terminal)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = str(home / program["entry"])
    if complaint := _execute(program, vars(module), terminal):
        terminal.write("error", complaint)
    # As at Python's exit, which closes the files that a program left open.
    for open_file in gc.get_objects():
        if isinstance(open_file, io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
            with suppress(ValueError, OSError):
                open_file.flush()
    for written in files.changed(home, given):
        terminal.save(*written)
    return bool(complaint)
