"""Decides what of a program and its earlier versions to run, and gives the verdict."""

import ast
import builtins
import contextlib
import difflib
import json
import traceback
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

from meno_judge.examples import Examples
from meno_judge.preparing import (
    ASSIGNMENTS,
    DECLARATIONS,
    DEFINITIONS,
    bound_names,
    compiled,
    defined_names,
    has_tests,
    used_names,
    with_tests_called,
)
from meno_judge.room import PROGRAM, Screen, Skipped, own_room
from meno_judge.watching import Facts, Watch

_EARLIER = "earlier.py"


def _is_a_slip(error: NameError) -> bool:
    """It is nearly a name that has a value, or has the letters of a built-in one: `pritn`, `true`."""
    name, (frame, _) = error.name or "", [*traceback.walk_tb(error.__traceback__)][-1]
    is_built_in = any(sorted(name.lower()) == sorted(known.lower()) for known in dir(builtins))
    return is_built_in or bool(
        difflib.get_close_matches(name, [*frame.f_locals, *frame.f_globals], cutoff=0.8)
    )


class Trial:
    """One program, run once. The job is a `Program` of static/js/checks/types.js."""

    def __init__(self, job: Mapping[str, Any]) -> None:
        self._job, self._is_reply = job, bool(job.get("isReply"))
        self._own: list[ast.stmt] = []
        self._earlier = list(self._earlier_versions())
        self._tests = next(filter(has_tests, reversed(self._earlier)), [])
        self._screen, self._module = Screen(), ModuleType("__main__")
        self._watch = Watch(job["code"].split("\n"), self._need_behind)
        self._examples = Examples(self._watch, self._screen, vars(self._module))
        self._skipped: Skipped | None = None
        vars(self._module).update(
            __file__=PROGRAM, __tick__=self._watch.tick, __example__=self._examples.asserted
        )

    def _earlier_versions(self) -> Iterator[list[ast.stmt]]:
        for source in self._job["earlier"]:
            try:
                yield ast.parse(source).body
            except (SyntaxError, ValueError):
                # The examples of a program that does not parse still hold for its next version.
                lines = [line for line in source.split("\n") if line.startswith("assert ")]
                with contextlib.suppress(SyntaxError, ValueError):
                    yield ast.parse("\n".join(lines)).body

    def _need_behind(self, error: Exception) -> str | None:
        if isinstance(error, ImportError) and f"{error.name}.py" not in self._job["files"]:
            return "library"
        is_unsupported = isinstance(error, RuntimeError) and "thread" in str(error)
        if is_unsupported or isinstance(error, OSError | NotImplementedError):
            return "file" if isinstance(error, FileNotFoundError) else "library"
        if type(error) is NameError and not self._job["whole"]:
            # A function that comes with examples is meant to stand alone.
            is_own = self._examples.is_trying or error.name in set(bound_names(self._own))
            return None if is_own or _is_a_slip(error) else "context"
        return None

    def _execute(self, statements: Sequence[ast.stmt], name: str, *, counts_asserts: bool) -> Facts | None:
        code = compiled(statements, name, counts_asserts=counts_asserts)
        return self._watch.attempt(lambda: exec(code, vars(self._module)))

    def _borrow(self, statements: Sequence[ast.stmt], kinds: tuple[type, ...], name: str = _EARLIER) -> None:
        """Each statement of these kinds that can be run, in silence."""
        for statement in statements:
            with contextlib.suppress(Skipped, SyntaxError), contextlib.redirect_stdout(Screen()):
                if isinstance(statement, kinds):
                    self._execute([statement], name, counts_asserts=True)

    def _run_each(self, statements: Sequence[ast.stmt]) -> Facts | None:
        """The first failure outside any example."""
        failures = []
        for statement in statements:
            try:
                failures.append(self._execute([statement], _EARLIER, counts_asserts=True))
            except Skipped as skipped:
                self._skipped = skipped
        return next(filter(None, failures), None)

    def _run_own(self) -> Facts | None:
        """A reply's `assert` statements are its own claims, and not the learner's examples."""
        own = self._own if self._is_reply else with_tests_called(self._own)
        has_examples = has_tests(own) or self._tests or self._job["examples"]
        try:
            return self._execute(own, PROGRAM, counts_asserts=not self._is_reply)
        except Skipped as skipped:
            # Its functions can be tried without the menu that calls them.
            if not (defined_names(own) and has_examples) or skipped.args[0] == "library":
                raise
            self._skipped = skipped
            return None

    def _run_learners(self) -> Facts | None:
        is_tested = has_tests(self._own)
        for version in self._earlier:
            self._borrow(version, DECLARATIONS)
        failure = self._run_own()
        if failure or self._skipped:
            # The run ended early, perhaps above a function or above the examples.
            again = ast.parse(self._job["code"]).body
            self._borrow(again, DEFINITIONS, PROGRAM)
            if is_tested and not self._examples.results:
                self._run_each([node for node in again if isinstance(node, ast.Assert)])
        if not is_tested:
            self._run_each([n for n in with_tests_called(self._tests) if not isinstance(n, DECLARATIONS)])
        return failure

    def _is_a_fix(self) -> bool:
        """An illustration beside the fix is not held to the examples."""
        called = {example["call"].partition("(")[0] for example in self._job["examples"]}
        known = {name for version in self._earlier for name in defined_names(version)}
        return bool(defined_names(self._own) & (known | called | used_names(self._tests)))

    def _run_reply(self, *, is_a_fix: bool) -> Facts | None:
        acts = not all(isinstance(node, DECLARATIONS) for node in self._own)
        # Without examples, a function alone is tried in the learner's own program.
        driver = (self._tests or ([] if acts else [*self._earlier[-1:], []][0])) if is_a_fix else []
        rest = [node for node in with_tests_called(driver) if not isinstance(node, DECLARATIONS)]
        for version in self._earlier:
            self._borrow(version, DECLARATIONS if version is driver else DECLARATIONS + ASSIGNMENTS)
        failure, late = self._run_own(), self._run_each(rest)
        return failure or (None if acts else late)

    def _run_written_examples(self) -> None:
        results = self._examples.results
        for sure in (True, False):
            before = len(results)
            for example in self._job["examples"]:
                if example["sure"] == sure:
                    self._examples.written(example)
            # If the learner's code agrees with all that they only report, those were their complaints.
            if not sure and not self._is_reply and not any(results[before:]):
                del results[before:]

    def _syntax_error(self, error: SyntaxError) -> Facts:
        # Such a line is fine inside the function that it was taken from.
        if "outside" in error.msg or "not properly in loop" in error.msg:
            raise Skipped("context")
        lines = self._job["code"].split("\n")
        if self._is_reply and not any(line.startswith(("def ", "class ")) for line in lines):
            raise Skipped("context")
        said = f"{type(error).__name__}: {error.msg}"
        return {"outcome": "error", "error": said, **self._watch.place(error.lineno or 0)}

    def _verdict(self) -> Facts:
        try:
            compile(self._job["code"], PROGRAM, "exec")
        except SyntaxError as error:
            return self._syntax_error(error)
        self._own = ast.parse(self._job["code"], PROGRAM).body
        is_judged = not self._is_reply or self._is_a_fix()
        failure = self._run_reply(is_a_fix=is_judged) if self._is_reply else self._run_learners()
        output, results = self._screen.take(), self._examples.results
        if is_judged:
            self._run_written_examples()
        counts = {"passed": results.count(None), "total": len(results), "output": output}
        if first := next(filter(None, results), failure):
            return counts | first
        if self._skipped and not results:
            raise self._skipped
        return counts | {"outcome": "passed" if results else "ran"}

    def result(self) -> Facts:
        with own_room(self._job["files"], self._module, self._screen):
            try:
                return self._verdict()
            except Skipped as skipped:
                return {"outcome": "skipped", "needs": skipped.args[0]}


def judge(job: str) -> str:
    """Takes and returns JSON."""
    return json.dumps(Trial(json.loads(job)).result())
