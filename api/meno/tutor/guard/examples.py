"""Tells an example on another subject from the solution under other names.

An example shows a form and computes little. It keeps away from the learner's names, and from their program.
"""

import re
from itertools import pairwise

from meno.search.subject import defined_in
from meno.tutor.guard import reading, syntax
from meno.tutor.guard.syntax import ASSIGNMENTS, KEYWORDS, OPERATORS, Tokens, is_name
from meno.tutor.guard.task import Task

# How much a reply's examples may compute: in all, inside functions with parameters, and on one line.
_MOST_WORK, _FUNCTION_WORK, _LINE_WORK = 4, 2, 2
_MOST_LINES = 24
# A line this long, with this share of its token pairs in one of the learner's, is that line renamed.
_COPY_TOKENS, _COPY_SHARE = 9, 0.75
# This many of the learner's lines under other names are their program.
_COPIED_LINES = 3
_LOOPS = frozenset({"for", "foreach", "while"})
_BRANCHES = frozenset({"if", "elif"})
_DECLARERS = frozenset(re.split(" ", "def function func fn class const let var public private"))
_OPENERS = (
    KEYWORDS
    | _DECLARERS
    | frozenset(re.split(" ", "try except finally with from pass break continue do case"))
)
_SQL_CLAUSES = frozenset({"SELECT", "FROM", "WHERE", "ORDER", "LIMIT"})


class Examples:
    """Those of one reply, read line by line."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._their_shapes = {reading.shape(syntax.bare(line)) for line in task.body}
        self._bound: set[str] = set()
        self._functions = task.functions
        self._copied: set[Tokens] = set()
        self._lines = self._work = self._function_work = 0
        self._in_function = self._is_like_theirs = self._has_loop = self._has_branch = False

    @property
    def has_begun(self) -> bool:
        return bool(self._lines)

    def admit(self, code: Tokens, *, is_line: bool) -> bool:
        """Counts the code if it is one, or one more line of one. `is_line` if it is set out as code."""
        task = self._task
        if not task.is_known or self._lines >= _MOST_LINES or reading.holds_quoted_code(code):
            return False
        if (
            code[0].upper() in _SQL_CLAUSES
            and "import" not in code
            and code[1:2] not in (("=",), ("(",), (".",))
        ):
            return self._admit_query(code)
        defined = frozenset(_defined(code))
        bound = self._bound | self._binds(code, defines=bool(defined), is_line=is_line)
        functions = self._functions | defined
        if (
            not self._has_a_form(code, is_line=is_line)
            or self._is_on_the_task(code, defined, bound)
            or not self._is_light(code, work := reading.work(code, functions))
            or self._copies(code)
        ):
            return False
        self._bound, self._functions = bound, functions
        self._lines += 1
        self._work += work
        self._function_work += work * self._in_function
        if defined:
            parameters = reading.variables(code) - defined - {"self"}
            self._in_function |= bool(parameters)
            self._is_like_theirs = len(parameters) == len(task.inputs) and len(task.body) < _COPIED_LINES
        self._has_loop |= code[0] in _LOOPS
        self._has_branch |= code[0] in _BRANCHES
        return True

    def _admit_query(self, code: Tokens) -> bool:
        """A query that filters, joins or counts is most of any first exercise in SQL."""
        task = self._task
        names = {token for token in code if is_name(token) and not token.isupper()}
        is_theirs = not names.isdisjoint(task.variables) or any(map(task.names, names))
        words = {token.upper() for token in code}
        computes = reading.work(tuple(t for t in code if t != "*")) or words & {"JOIN", "GROUP", "DISTINCT"}
        return task.is_concept or not (is_theirs or computes or words & {"ORDER", "LIKE", "IS", "BETWEEN"})

    def _has_a_form(self, code: Tokens, *, is_line: bool) -> bool:
        """Shell commands, markup and style sheets have none of these, and cannot be weighed."""
        if code[0] in _OPENERS or code[0] in "})]" or "(" in code or not ASSIGNMENTS.isdisjoint(code):
            return code[0] != "<" and code[0] not in ("echo", "puts") and "|" not in code
        if code[1:2] == (":",) and self.has_begun:
            return syntax.is_value(code[2:])
        is_words = any(is_name(a) and is_name(b) for a, b in pairwise(code))
        return reading.variables(code) <= self._bound if is_line else not is_words or code[0] == "["

    def _binds(self, code: Tokens, *, defines: bool, is_line: bool) -> set[str]:
        """The variables that it brings in. They are its own, even if the learner has the same."""
        names = reading.variables(code)
        if defines:
            ends = (i for i, token in enumerate(code) if token in (")", "=>"))
            return reading.variables(code[: next(ends, len(code))]) | {"this"}
        own = names - self._task.variables
        if "for" in code and (is_line or own):
            at = code.index("for")
            end = next((i for i in range(at, len(code)) if code[i] in ("in", "of", ":", "=")), at)
            return own | reading.variables(code[at:end])
        if "=" in code and is_line:
            target = reading.variables(code[: code.index("=")])
            # `a = [1, 2]` starts an example, where `total = 0` mends their program.
            value = code[code.index("=") + 1 :]
            opens = (
                syntax.is_value(value) and not reading.is_a_start(value) and all(len(n) == 1 for n in names)
            )
            if opens or (names - target) & self._bound:
                return own | target
        return own

    def _is_on_the_task(self, code: Tokens, defined: frozenset[str], bound: set[str]) -> bool:
        task = self._task
        says = code[0] == "return" or reading.printed(code) is not None
        return bool(
            reading.variables(code) - bound - task.functions
            or any(name in task.functions or task.names(name) for name in defined)
            or (code[0] == "return" and self._functions == task.functions and not task.is_concept)
            or (says and not task.body and any(task.names(t) for t in code if reading.is_text(t)))
            or (code[1:2] == ("=",) and task.names(code[0]) and self._works_on_its_own_values(code))
            or task.is_answered_by(code)
        )

    def _works_on_its_own_values(self, code: Tokens) -> bool:
        """As a program does, where a formula such as `average = total / count` only names them."""
        return bool(reading.work(code) and reading.variables(code[2:]) & self._bound)

    def _is_light(self, code: Tokens, work: int) -> bool:
        task, start = self._task, code[0]
        if self._work + work > _MOST_WORK or work > _LINE_WORK:
            return False
        if task.is_concept:
            return True
        if self._in_function and self._function_work + work > _FUNCTION_WORK:
            return False
        if start == "return":
            # Beside a function as short as theirs, another that returns a result is theirs corrected.
            has_returned = any(line[0] == "return" for line in task.body)
            return not self._has_loop and work <= (0 if has_returned and self._is_like_theirs else 1)
        is_algorithm = (self._has_loop and start in _BRANCHES) or (self._has_branch and start in _LOOPS)
        if is_algorithm and (work or self._in_function):
            return False
        # Where the solution is known, a longer expression can be told to be something else.
        return work < _LINE_WORK or bool(task.solutions) or start in _BRANCHES | _LOOPS

    def _copies(self, code: Tokens) -> bool:
        shape = reading.shape(code)
        if shape in self._their_shapes:
            self._copied.add(shape)
            return len(self._copied) >= _COPIED_LINES
        if len(shape) >= _COPY_TOKENS and any(_differs_in_an_operator(shape, s) for s in self._their_shapes):
            return True
        pairs = set(pairwise(shape))
        return (
            len(shape) >= _COPY_TOKENS
            and reading.work(code) > 0
            and any(len(pairs & set(pairwise(s))) >= _COPY_SHARE * len(pairs) for s in self._their_shapes)
        )


def _differs_in_an_operator(one: Tokens, other: Tokens) -> bool:
    return len(one) == len(other) and all(
        a == b or (a in OPERATORS and b in OPERATORS) for a, b in zip(one, other, strict=True)
    )


def _defined(code: Tokens) -> list[str]:
    """`int twice(int n)` defines a function, where `if any(found)` calls one."""
    if code[0] in _OPENERS and code[0] not in _DECLARERS:
        return []
    is_typed = len(code) > 3 and "(" in code[2:6] and all(map(is_name, code[: code.index("(")]))
    if is_typed and code[0] != "async":
        return [code[code.index("(") - 1]]
    return defined_in(re.sub(r" (?=[(:])", "", " ".join(code)))
