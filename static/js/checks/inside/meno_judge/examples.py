"""Tries examples, from `assert` statements or from the learner's words, and keeps their results."""

import ast
import builtins
import math
from collections.abc import Callable, Mapping
from typing import Any

from meno_judge.preparing import used_names
from meno_judge.room import Screen
from meno_judge.watching import Facts, Watch, shown

_MOST_EXAMPLES = 200
_LITERALS = {"true": True, "false": False, "none": None, "null": None}


def _is_close(actual: Any, expected: object) -> bool:
    """People round what they write in a sentence."""
    if isinstance(expected, float) and type(actual) in (int, float):
        return math.isclose(actual, expected, rel_tol=1e-6)
    return bool(actual == expected)


class Examples:
    def __init__(self, watch: Watch, screen: Screen, names: dict[str, Any]) -> None:
        self._watch, self._screen, self._names = watch, screen, names
        # For each example, None or how it failed.
        self.results: list[Facts | None] = []
        self.is_trying = False

    def _outcome(self, evaluate: Callable[[], Any], holds: Callable[[Any, str], bool]) -> Facts | None:
        start = self._screen.tell()
        # It stays so if the program exits instead of returning.
        wrong: Facts = {"outcome": "failed", "actual": "nothing: the program exited"}

        def judge() -> None:
            actual = evaluate()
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

    def asserted(self, call: str, evaluate: Callable[[], Any], wanted: Callable[[], Any] | None) -> None:
        if wanted is None:
            self._try(call, evaluate, "True", lambda actual, _: bool(actual))
        else:
            expected = wanted()
            self._try(call, evaluate, shown(expected), lambda actual, _: bool(actual == expected))

    def written(self, example: Mapping[str, Any]) -> None:
        call, text = example["call"], example["expected"]
        try:
            tree = ast.parse(call, mode="eval")
            expected = _LITERALS[text.lower()] if text.lower() in _LITERALS else ast.literal_eval(text)
        except (SyntaxError, ValueError, TypeError):
            return

        def holds(actual: Any, printed: str) -> bool:
            # Whoever says "should print" is not wrong for returning nothing.
            is_printed = actual is None and example["prints"] and printed.strip() == str(expected)
            return is_printed or _is_close(actual, expected)

        # "f(n) should be 3" names no input.
        if used_names([tree]) <= {*self._names, *dir(builtins)}:
            code = compile(tree, "<example>", "eval")
            self._try(call, lambda: eval(code, self._names), shown(expected), holds)
