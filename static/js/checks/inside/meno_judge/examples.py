"""Tries examples, from `assert` statements or from the learner's words, and keeps their results."""

import ast
import builtins
import contextlib
import math
import random
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from meno_judge.preparing import used_names
from meno_judge.room import Screen, Skipped
from meno_judge.watching import Facts, Watch, shown

_MOST_EXAMPLES = 200
_LITERALS = {"true": True, "false": False, "none": None, "null": None}


def _is_close(actual: Any, expected: object) -> bool:
    """People round what they write in a sentence."""
    if isinstance(expected, float) and type(actual) in (int, float):
        return math.isclose(actual, expected, rel_tol=1e-6)
    if isinstance(expected, list | tuple) and type(actual) is type(expected):
        return len(actual) == len(expected) and all(map(_is_close, actual, expected))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return actual.keys() == expected.keys() and all(_is_close(actual[k], expected[k]) for k in expected)
    return bool(actual == expected)


def _awaited(value: Any) -> Any:
    """There is no event loop here, so only what never has to wait can be finished."""
    if not isinstance(value, Coroutine):
        return value
    try:
        value.send(None)
    except StopIteration as ended:
        return ended.value
    value.close()
    raise Skipped("library")


def _read(example: Mapping[str, Any]) -> tuple[ast.Expression, Any] | None:
    text = example["expected"]
    try:
        expected = _LITERALS[text.lower()] if text.lower() in _LITERALS else ast.literal_eval(text)
        return ast.parse(example["call"], mode="eval"), expected
    except (SyntaxError, ValueError, TypeError):
        return None


class Examples:
    def __init__(
        self, watch: Watch, screen: Screen, names: dict[str, Any], written: Sequence[Mapping[str, Any]]
    ) -> None:
        # What each written example should give, and whether it did when the program itself last made that call.
        self.wanted = {ast.unparse(tree): value for tree, value in filter(None, map(_read, written))}
        self.met: dict[str, bool] = {}
        # The lines of the `assert` statements that have been tried.
        self.reached: set[int] = set()
        self._watch, self._screen, self._names = watch, screen, names
        # For each example, None or how it failed.
        self.results: list[Facts | None] = []
        self.is_trying = False

    def _outcome(self, evaluate: Callable[[], Any], holds: Callable[[Any, str], bool]) -> Facts | None:
        start = self._screen.tell()
        # It stays so if the program exits instead of returning.
        wrong: Facts = {"outcome": "failed", "actual": "nothing: the program exited"}

        def judge() -> None:
            actual = _awaited(evaluate())
            wrong.update(steps=self._watch.last_steps())
            if holds(actual, self._screen.getvalue()[start:]):
                wrong.clear()
            else:
                wrong.update(actual=shown(actual))

        self.is_trying = True
        try:
            failure = self._watch.attempt(judge, with_steps=not any(self.results)) or wrong
        finally:
            self.is_trying, printed = False, self._screen.take(start)
        outcome = "slow" if failure.get("outcome") == "slow" else "failed"
        return failure | {"outcome": outcome, "output": printed} if failure else None

    def _try(
        self, call: str, evaluate: Callable[[], Any], expected: str, holds: Callable[[Any, str], bool]
    ) -> None:
        # After one endless loop, the rest would keep the learner waiting for nothing new.
        if any(result and result["outcome"] == "slow" for result in self.results):
            self.results.append({"outcome": "slow"})
        elif len(self.results) < _MOST_EXAMPLES:
            failure = self._outcome(evaluate, holds)
            self.results.append(failure and failure | {"call": call, "expected": expected})

    def asserted(
        self, call: str, evaluate: Callable[[], Any], wanted: Callable[[], Any] | None, line: int
    ) -> None:
        self.reached.add(line)
        if wanted is None:
            self._try(call, evaluate, "True", lambda actual, _: bool(actual))
        else:
            expected = wanted()
            self._try(call, evaluate, shown(expected), lambda actual, _: bool(actual == expected))

    def gave(self, call: str, value: Any) -> Any:
        """A counter, or a function that changes its argument, would give something else if it were called again."""
        with contextlib.suppress(Exception):
            self.met[call] = value is not None and _is_close(value, self.wanted[call])
        return value

    def unit_tests(self) -> list[Any]:
        """The cases of the `unittest` classes that are defined by now."""
        if not (unittest := sys.modules.get("unittest")):
            return []
        kinds = [
            it for it in self._names.values() if isinstance(it, type) and issubclass(it, unittest.TestCase)
        ]
        return [kind(name) for kind in kinds for name in unittest.TestLoader().getTestCaseNames(kind)]

    def unit_test(self, case: Any) -> None:
        def run() -> None:
            with contextlib.suppress(sys.modules["unittest"].SkipTest):
                case.setUpClass()
                case.debug()

        self._try(case.id().removeprefix("__main__."), run, "no error", lambda *_: True)

    def _varies(self, evaluate: Callable[[], Any]) -> bool:
        values: set[str] = set()
        with contextlib.redirect_stdout(Screen()):
            self._watch.attempt(lambda: values.update(shown(evaluate()) for _ in range(20)), with_steps=False)
        return len(values) > 1

    def written(self, example: Mapping[str, Any]) -> None:
        if not (read := _read(example)):
            return
        tree, expected = read
        if self.met.get(ast.unparse(tree)):
            self.results.append(None)
            return

        def holds(actual: Any, printed: str) -> bool:
            # Whoever says "should print" is not wrong for returning nothing.
            is_printed = actual is None and example["prints"] and printed.strip() == str(expected)
            return is_printed or _is_close(actual, expected)

        # "f(n) should be 3" names no input.
        if used_names([tree]) <= {*self._names, *dir(builtins)}:
            code = compile(tree, "<example>", "eval")
            dice, tried = random.getstate(), len(self.results)
            self._try(example["call"], lambda: eval(code, self._names), shown(expected), holds)
            # What chance decides was only a sample.
            if random.getstate() != dice and self._varies(lambda: eval(code, self._names)):
                del self.results[tried:]
