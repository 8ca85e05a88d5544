"""Follows a piece of a program as it runs: its last steps, how it fails, and whether it ends."""

import collections
import reprlib
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from meno_judge.room import PROGRAM, Endless, Skipped

# The fields of `Run` in api/meno/core/runs.py. The page cuts them to their limits.
Facts = dict[str, Any]

# Turns of loops and calls, for each example. Counted, so that a slow computer judges as a fast one does.
_MOST_TICKS = 1_000_000
# For loops whose every turn is slow.
_MOST_SECONDS = 2
# Lines are watched only so far, because each costs a hundred times its own work.
_MOST_WATCHED, _STEPS_KEPT, _NAMES_KEPT = 400, 4, 8
_UNSHOWN = (ModuleType, FunctionType, MethodType, type)

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = 8
_brief.maxstring = _brief.maxother = 40


def shown(value: Any, describe: Callable[[Any], str] = repr) -> str:
    try:
        return describe(value)[:1000]
    except Exception:
        return f"<{type(value).__name__}>"


class Watch:
    def __init__(self, lines: Sequence[str], need_behind: Callable[[Exception], str | None]) -> None:
        """`need_behind` says why an error may be none of the program's own."""
        self._lines, self._need_behind = lines, need_behind
        self._steps: collections.deque[Facts] = collections.deque(maxlen=_STEPS_KEPT)
        self._ticks, self._watched, self._deadline = 0, 0, 0.0

    def tick(self) -> None:
        self._ticks += 1
        if self._ticks > _MOST_TICKS or (not self._ticks % 64 and time.monotonic() > self._deadline):
            # A bare `except:` in an endless loop catches this once. The next turn raises it outside the `try`.
            self._ticks = _MOST_TICKS
            raise Endless

    def place(self, line: int) -> Facts:
        return {"line": line, "source": self._lines[line - 1].strip() if 0 < line <= len(self._lines) else ""}

    def last_steps(self) -> list[Facts]:
        return list(self._steps) if self._watched <= _MOST_WATCHED else []

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename != PROGRAM or frame.f_code.co_name.startswith(("<lambda", "<genexpr")):
            return None
        step = self.place(frame.f_lineno)
        if event == "line" and not step["source"].startswith(
            ("def ", "class ", "import ", "from ", "assert ")
        ):
            values = [
                f"{name}={shown(value, _brief.repr)}"
                for name, value in list(frame.f_locals.items())
                if name.isidentifier() and not name.startswith("__") and not isinstance(value, _UNSHOWN)
            ]
            # The tick of a loop's turn stands on the loop's own line.
            if self._steps and self._steps[-1]["line"] == step["line"] and step["source"].endswith(":"):
                self._steps.pop()
            self._steps.append(step | {"values": ", ".join(values[-_NAMES_KEPT:])})
            self._watched += 1
            if self._watched > _MOST_WATCHED:
                sys.settrace(None)
        return self._trace

    def _failure(self, error: Exception) -> Facts:
        if need := self._need_behind(error):
            raise Skipped(need)
        frames = traceback.walk_tb(error.__traceback__)
        lines, steps = [at for frame, at in frames if frame.f_code.co_filename == PROGRAM], self.last_steps()
        if isinstance(error, RecursionError):
            # The call that came back again and again, and not wherever the stack happened to run out.
            lines, steps = lines[:-1], list(self._steps)
        said = shown(error, lambda it: f"{type(it).__name__}: {it}".removesuffix(": "))
        return {"outcome": "error", "error": said, **self.place(lines[-1] if lines else 0), "steps": steps}

    def attempt(self, action: Callable[[], object], *, with_steps: bool = True) -> Facts | None:
        """How it failed, or None."""
        self._steps.clear()
        self._ticks, self._watched, self._deadline = 0, 0, time.monotonic() + _MOST_SECONDS
        outer = sys.gettrace()
        sys.settrace(self._trace if with_steps else None)
        try:
            action()
        except Endless:
            return {"outcome": "slow", "steps": list(self._steps)}
        except SystemExit:
            pass
        except Exception as error:
            sys.settrace(None)
            return self._failure(error)
        finally:
            sys.settrace(outer)
        return None
