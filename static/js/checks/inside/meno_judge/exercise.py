"""Holds a program to an exercise's tests, and to nothing else. Each test runs the program afresh."""

import ast
import asyncio
import contextlib
import json
import math
from collections.abc import Coroutine, Mapping
from types import ModuleType
from typing import Any

from meno_judge.preparing import compiled
from meno_judge.room import PROGRAM, Screen, Skipped, own_room
from meno_judge.watching import Facts, Watch, shown

_TEST = "<test>"


def _is_same(actual: Any, expected: Any) -> bool:
    if isinstance(expected, float) and type(actual) in (int, float):
        return math.isclose(actual, expected, rel_tol=1e-6, abs_tol=1e-9)
    if isinstance(expected, list | tuple) and isinstance(actual, type(expected)):
        return len(actual) == len(expected) and all(map(_is_same, actual, expected))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return actual.keys() == expected.keys() and all(_is_same(actual[k], v) for k, v in expected.items())
    return isinstance(actual, bool) == isinstance(expected, bool) and bool(actual == expected)


def _tidy(printed: str) -> str:
    return "\n".join(line.rstrip() for line in printed.split("\n")).rstrip()


class _Test:
    def __init__(self, code: str, case: Mapping[str, Any]) -> None:
        self._code, self._case, self._typed = code, case, list(case["input"])
        self._screen, self._module = Screen(), ModuleType("__main__")
        self._watch = Watch(code.split("\n"), lambda _: None)
        # None once the test has passed.
        self._actual: str | None = "nothing: the program exited"
        self._steps: list[Facts] = []
        vars(self._module).update(__file__=PROGRAM, __tick__=self._watch.tick, input=self._input)

    def _input(self, prompt: object = "") -> str:
        if not self._typed:
            raise EOFError("input() was called, but this test has nothing more to type")
        return str(self._typed.pop(0))

    def _execute(self, source: str, name: str) -> Any:
        """A test's value is that of its last expression."""
        statements, names = ast.parse(source).body, vars(self._module)
        if name == _TEST and statements and isinstance(last := statements[-1], ast.Expr):
            statements[-1] = ast.copy_location(
                ast.Assign([ast.Name("__value__", ast.Store())], last.value), last
            )
        exec(compiled(statements, name, counts_asserts=False, noted=()), names)
        return self._awaited(names.pop("__value__", None))

    def _awaited(self, value: Any) -> Any:
        while isinstance(value, Coroutine):
            try:
                self._watch.tick()
                value.send(None)
            except StopIteration as ended:
                return ended.value
        return value

    def _act(self) -> Any:
        self._execute(self._case["before"], _TEST)
        # No event loop can run here, but a learner may well try their coroutine out.
        real, vars(asyncio)["run"] = asyncio.run, self._awaited
        try:
            with contextlib.suppress(SystemExit):
                self._execute(self._code, PROGRAM)
        finally:
            vars(asyncio)["run"] = real
        if self._case["call"]:
            self._screen.take()
        return self._execute(self._case["call"], _TEST)

    def _judge(self) -> None:
        case = self._case
        try:
            value = self._act()
        except Exception as error:
            if case["raises"] not in (kind.__name__ for kind in type(error).__mro__):
                raise
            self._actual = None
            return
        self._steps = self._watch.last_steps()
        if case["prints"] is not None:
            printed = _tidy(self._screen.take())
            self._actual = None if printed == _tidy(case["prints"]) else printed or "(nothing)"
        else:
            holds = case["gives"] is not None and _is_same(value, eval(case["gives"], {}))
            self._actual = None if holds else shown(value)

    def failure(self, files: Mapping[str, str], *, with_steps: bool) -> Facts | None:
        with own_room(files, self._module, self._screen):
            broke = self._watch.attempt(self._judge, with_steps=with_steps)
        if not broke and self._actual is None:
            return None
        facts = broke or {"actual": self._actual, "steps": self._steps}
        return facts | {
            "outcome": "slow" if facts.get("outcome") == "slow" else "failed",
            "call": self._case["label"],
            "expected": self._case["expected"],
            "output": self._screen.take(),
        }


def _verdict(job: Mapping[str, Any]) -> Facts:
    code, total = job["code"], len(job["tests"])
    try:
        compile(code, PROGRAM, "exec")
    except SyntaxError as error:
        place = Watch(code.split("\n"), lambda _: None).place(error.lineno or 0)
        return {"outcome": "error", "error": f"{type(error).__name__}: {error.msg}", "total": total, **place}
    passed, first = 0, None
    for case in job["tests"]:
        failure = _Test(code, case).failure(job["files"], with_steps=first is None)
        passed, first = passed + (failure is None), first or failure
        # After one endless loop, the rest would keep the learner waiting for nothing new.
        if failure and failure["outcome"] == "slow":
            break
    return {"outcome": "passed", "passed": passed, "total": total} | (first or {})


def judge(job: str) -> str:
    """Takes and returns JSON."""
    try:
        return json.dumps(_verdict(json.loads(job)))
    except Skipped as skipped:
        return json.dumps({"outcome": "skipped", "needs": skipped.args[0]})
