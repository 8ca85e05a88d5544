"""Decides what of a program and its earlier versions to run, and gives the verdict."""

import ast
import builtins
import contextlib
import difflib
import json
import re
import traceback
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

from meno_judge.examples import Examples
from meno_judge.preparing import (
    ASSIGNMENTS,
    DECLARATIONS,
    DEFINITIONS,
    assigned_names,
    bound_names,
    compiled,
    constants_of,
    defined_names,
    has_tests,
    is_example,
    is_outline,
    must_end,
    used_names,
    with_tests_called,
)
from meno_judge.room import PROGRAM, Screen, Skipped, own_room
from meno_judge.watching import Facts, Watch

_EARLIER = "earlier.py"
_CONTINUES = re.compile(r"\s*(?:elif|else|except|finally)\b")
_NO_SERVICE = re.compile("thread|event loop|stack switch")


def _is_cut_from_more(error: SyntaxError, lines: Sequence[str]) -> bool:
    """It begins or ends in the middle of a block, or has dots for what is left out."""
    written = [number for number, line in enumerate(lines, 1) if line.strip()]
    at = error.lineno or 0
    return (
        # A first line often loses its indent when it is copied.
        (
            error.msg.startswith(("unexpected indent", "unindent"))
            and (at in written[:2] or lines[0][:1] == " ")
        )
        or (at == written[0] and bool(_CONTINUES.match(lines[at - 1])))
        or (error.msg.startswith("expected an indented") and error.msg.endswith(f" line {written[-1]}"))
        or "..." in re.sub(r"[\"'].*", "", error.text or "")
    )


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
        self._examples = Examples(self._watch, self._screen, vars(self._module), job["examples"])
        self._unit_tests: list[Any] = []
        self._skipped: Skipped | None = None
        vars(self._module).update(
            __file__=PROGRAM,
            __tick__=self._watch.tick,
            __example__=self._examples.asserted,
            __gave__=self._examples.gave,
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
        frame, _ = [*traceback.walk_tb(error.__traceback__)][-1]
        if isinstance(error, IndexError | ValueError) and "argv" in frame.f_code.co_names:
            return "input"
        is_unsupported = isinstance(error, RuntimeError) and _NO_SERVICE.search(str(error))
        is_unbuilt = isinstance(error, NotImplementedError) and frame.f_code.co_filename not in (
            PROGRAM,
            _EARLIER,
        )
        if is_unsupported or is_unbuilt or isinstance(error, OSError):
            return "file" if isinstance(error, FileNotFoundError) else "library"
        if type(error) is NameError and not self._job["whole"]:
            # A function that comes with examples is meant to stand alone.
            is_own = self._examples.is_trying or error.name in set(bound_names(self._own))
            return None if is_own or _is_a_slip(error) else "context"
        return None

    def _execute(self, statements: Sequence[ast.stmt], name: str, *, counts_asserts: bool) -> Facts | None:
        code = compiled(statements, name, counts_asserts=counts_asserts, noted=self._examples.wanted)
        return self._watch.attempt(lambda: exec(code, vars(self._module)))

    def _borrow(self, statements: Sequence[ast.stmt], kinds: tuple[type, ...], name: str = _EARLIER) -> None:
        """Each statement of these kinds that can be run, in silence."""
        for statement in statements:
            with contextlib.suppress(Skipped, SyntaxError), contextlib.redirect_stdout(Screen()):
                if isinstance(statement, kinds):
                    self._execute([statement], name, counts_asserts=True)
        # What another version's function gave says nothing about this one.
        if name == _EARLIER:
            self._examples.met.clear()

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
        again = ast.parse(self._job["code"]).body
        left = [node for node in again if is_example(node) and node.lineno not in self._examples.reached]
        if failure or self._skipped or left:
            # The run ended early, perhaps above a function or above the examples.
            self._borrow(again, DEFINITIONS, PROGRAM)
            variables = assigned_names([node for node in again if not is_example(node)])
            alone = [node for node in left if not used_names([node]) & variables]
            self._run_each(alone)
            if len(alone) < len(left) and not failure and not any(self._examples.results):
                raise self._skipped or Skipped("context")
        if not is_tested:
            self._run_each(self._driving(self._tests))
        self._unit_tests = self._examples.unit_tests()
        return failure

    def _driving(self, version: Sequence[ast.stmt]) -> list[ast.stmt]:
        """What an earlier version does with its functions. It may not undo the mending of a constant."""
        constants = constants_of(self._own)
        return [
            node
            for node in with_tests_called(version)
            if not isinstance(node, DECLARATIONS)
            and not (isinstance(node, ASSIGNMENTS) and constants & assigned_names([node]))
        ]

    def _is_a_fix(self) -> bool:
        """An illustration beside the fix is not held to the examples."""
        called = {example["call"].partition("(")[0] for example in self._job["examples"]}
        known = {name for version in self._earlier for name in defined_names(version)}
        return bool(defined_names(self._own) & (known | called | used_names(self._tests)))

    def _run_reply(self, *, is_a_fix: bool) -> Facts | None:
        acts = not all(isinstance(node, DECLARATIONS) for node in self._own)
        # Without examples, a function alone is tried in the learner's own program.
        driver = (self._tests or ([] if acts else [*self._earlier[-1:], []][0])) if is_a_fix else []
        rest = self._driving(driver)
        for version in self._earlier:
            self._borrow(version, DECLARATIONS if version is driver else DECLARATIONS + ASSIGNMENTS)
        self._unit_tests = self._examples.unit_tests() if is_a_fix else []
        # A block that shows how to use the fix means the fix above it, and not the learner's function.
        for block in self._job.get("above", ()):
            with contextlib.suppress(SyntaxError, ValueError):
                self._borrow(ast.parse(block).body, DECLARATIONS + ASSIGNMENTS)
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
        if (error.text or "").startswith(("%", "!")):
            # A notebook's command.
            raise Skipped("library")
        if not self._job["whole"] and _is_cut_from_more(error, lines):
            raise Skipped("context")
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
        if self._is_reply and is_outline(self._own):
            raise Skipped("context")
        # Running changes the statements.
        is_finite, is_tested = must_end(self._own), has_tests(self._own)
        is_judged = not self._is_reply or self._is_a_fix()
        failure = self._run_reply(is_a_fix=is_judged) if self._is_reply else self._run_learners()
        output, results = self._screen.take(), self._examples.results
        if is_judged:
            for case in self._unit_tests:
                self._examples.unit_test(case)
            self._run_written_examples()
        # Lines that only use an earlier function do not earn its passes.
        if not (any(results) or is_tested or defined_names(self._own) or self._job["files"]):
            results.clear()
        counts = {"passed": results.count(None), "total": len(results), "output": output}
        if first := next(filter(None, results), failure):
            if first["outcome"] == "slow" and is_finite:
                raise Skipped("time")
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
