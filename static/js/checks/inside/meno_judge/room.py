"""What a program finds around it: its files, a screen, and no keyboard."""

import builtins
import contextlib
import io
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType

PROGRAM = "main.py"
_MOST_PRINTED, _MOST_REPORTED = 20_000, 1000


class Endless(BaseException):
    """Stops a program that has run for too long."""


class Skipped(BaseException):
    """The program cannot be judged here. The argument says what it needs."""


class Screen(io.StringIO):
    def write(self, text: str) -> int:
        """What is printed beyond the limit is dropped: a long table is no endless loop."""
        return super().write(text[:_MOST_PRINTED]) if self.tell() < _MOST_PRINTED else len(text)

    def take(self, start: int = 0) -> str:
        """Clears the screen from there on."""
        printed = self.getvalue()[start : start + _MOST_REPORTED]
        self.seek(start)
        self.truncate()
        return printed


class _Keyboard(io.StringIO):
    def read(self, size: int | None = -1, /) -> str:
        raise Skipped("input")

    readline = read  # type: ignore[assignment]

    def readlines(self, hint: int = -1, /) -> list[str]:  # type: ignore[override]
        raise Skipped("input")


@contextlib.contextmanager
def own_room(files: Mapping[str, str], module: ModuleType, screen: Screen) -> Iterator[None]:
    """The interpreter is kept for the next program, so what this one commonly changes is put back."""
    modules, built_in = dict(sys.modules), dict(vars(builtins))
    saved = sys.stdin, sys.stdout, sys.stderr, sys.path[:], sys.argv, time.sleep, Path.cwd()
    depth = sys.getrecursionlimit()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(f"{text}\n", errors="replace")
        os.chdir(folder)
        sys.stdin, sys.stdout, sys.stderr = _Keyboard(), screen, screen
        sys.path[:0], sys.argv, sys.modules["__main__"] = [folder], [PROGRAM], module
        time.sleep = lambda _: None
        try:
            yield
        finally:
            vars(builtins).update(built_in)
            sys.stdin, sys.stdout, sys.stderr, sys.path[:], sys.argv, time.sleep, home = saved
            os.chdir(home)
            sys.setrecursionlimit(depth)
            for name in {name.removesuffix(".py") for name in files} - set(modules):
                sys.modules.pop(name, None)
            sys.modules["__main__"] = modules["__main__"]
