"""Decides how much of a solution a line or sentence gives away."""

import re

from meno.tutor.guard import reading, syntax
from meno.tutor.guard.examples import Examples
from meno.tutor.guard.exercises import suspected_in
from meno.tutor.guard.quoting import LearnerCode
from meno.tutor.guard.syntax import ASSIGNMENTS, OPERATORS, STATEMENTS, Tokens, bare
from meno.tutor.guard.task import Task
from meno.tutor.guard.wording import Wording

# `len(items) - 1` does two things and is syntax; with a third it starts to be an answer.
_FRAGMENT_OPERATIONS = 2
# Room to contrast two such fragments, and no more.
REPLY_OPERATIONS = 4
_TOO_MUCH = REPLY_OPERATIONS + 1
# `list(range(3))` is an experiment. A longer chain of calls is a solution, tried on a value.
_CONCRETE_CALLS = 2
# Nothing that is longer is a hint, and this bounds the time for a line.
_LONGEST = 200
# How far back a solution that comes in pieces is looked for.
_SHOWN_TOKENS = 120
# A generic type, or a header.
_ONLY_NAMES = re.compile(r"[\w:.]++<[\w:.,<>\[\]? ]{1,60}(?<=>)|#include ?<[\w./]++>")
_ENDS_IN_RETURN = re.compile(r"\b[Rr]eturn(?:ing)?(?: just| simply)? $")


class Judge:
    """Weighs a reply's code against the learner's own and their task, and keeps count in `spent`."""

    def __init__(self, learner_text: str) -> None:
        self._theirs = LearnerCode(learner_text)
        self._task = Task.stated_in(learner_text)
        self._examples = Examples(self._task)
        written = reading.shape(tuple(token for line in self._task.body for token in line))
        suspected = [] if self._task.is_concept else suspected_in(learner_text, has_code=bool(written))
        self._suspected = [s for exercise in suspected for s in exercise.solutions if not s.is_in(written)]
        self._wording = Wording()
        self._seen: set[Tokens] = set()
        # The shape of the new code so far, and its latest piece.
        self._shown: Tokens = ()
        self._latest: Tokens = ()
        self.spent = 0

    @property
    def has_seen_code(self) -> bool:
        """New code, which may yet turn out to be part of a solution."""
        return bool(self.spent or self._shown)

    def block_line(self, line: str, *, may_be_output: bool = False) -> None:
        """A line set out as code must be the learner's, a value, output, a trace or an example."""
        line = syntax.unmarked(syntax.plain(line))
        if self._theirs.has_line(syntax.tokens(line.strip("` "))) or not line.strip("^~` "):
            return
        line, comment = syntax.without_comment(line)
        self._wording = Wording()
        self._prose(comment)
        line = syntax.without_blanks(syntax.without_templates(line)).strip("` ")
        code = syntax.tokens(line)
        is_quoted = len(code) > 1 and code[0] not in STATEMENTS and self._theirs.has(code)
        if self._theirs.has_line(code) or syntax.is_example(code):
            is_new_call = reading.calls(code) and not self._theirs.has(bare(code))
            if is_new_call and not self._teaches(bare(code), is_line=True):
                self.spent += _TOO_MUCH
        elif error := syntax.ERROR.match(line):
            self._message(line[error.end() :])
        elif is_quoted or (may_be_output and reading.is_trace_row(code)):
            return
        elif may_be_output and syntax.is_output(line):
            self._wording = Wording.of(line, is_output=True)
            self._prose(line)
        elif not self._teaches(bare(code), is_line=True):
            self.spent += _TOO_MUCH

    def sentence(self, text: str, *, whole_line: bool) -> None:
        text = syntax.unmarked(syntax.plain(text))
        # Spans with nothing between them read as one.
        text = re.sub(r"` ?`", " ", re.sub(r"`++", "`", text))
        if whole_line and self._theirs.has_line(syntax.tokens(text)):
            return
        if whole_line and " | " in text and "`" not in text:
            for cell in filter(syntax.is_code_line, text.split(" | ")):
                self.block_line(cell, may_be_output=True)
        if whole_line and "`" not in text and syntax.is_code_line(line := syntax.words_only(text)):
            self.block_line(line, may_be_output=True)
            return
        self._wording, parts = Wording.of(text), text.split("`")
        for position, part in enumerate(parts):
            if position % 2:
                self._span(part, is_returned=bool(_ENDS_IN_RETURN.search(parts[position - 1][-20:])))
            else:
                self._prose(part)

    def _prose(self, text: str) -> None:
        text = syntax.words_only(text).strip()
        if syntax.WORDY_CODE.search(text) and not self._quotes_wordy_code(text):
            self.spent += _TOO_MUCH
        if any(not self._theirs.has(syntax.tokens(found)) for found in syntax.BARE_STATEMENT.findall(text)):
            self.spent += _TOO_MUCH
        for cell in text.split(" | "):
            for run in syntax.bare_runs(cell):
                self._fragment(run)
            # Quotation marks do not make code a value.
            for quoted in re.findall(r"\"([^\"]{6,120}+)\"|(?<!\w)'([^']{6,120}+)'", cell):
                for run in syntax.bare_runs("".join(quoted)):
                    self._fragment(run)

    def _message(self, text: str) -> None:
        """Of an error. Interpreters write "for +=: 'int'", which only looks like a statement."""
        self.sentence(re.sub(r"\bfor [^\w\s]++", " ", text), whole_line=False)

    def _quotes_wordy_code(self, text: str) -> bool:
        found = syntax.WORDY_CODE.search(text)
        return found is not None and self._theirs.has(syntax.tokens(text[found.start() :].strip(":.? ")))

    def _span(self, text: str, *, is_returned: bool) -> None:
        code = syntax.tokens(text)
        if len(code) == 1 and code[0] in self._task.inputs:
            self._latest = code
        if error := syntax.ERROR.match(text):
            self._message(text[error.end() :])
        elif not code or _ONLY_NAMES.fullmatch(text) or self._theirs.has(code):
            return
        elif syntax.WORDY_CODE.search(text):
            if not self._teaches(bare(code), is_line=False):
                self.spent += _TOO_MUCH
        elif len(code) > 2 and all(t.isalpha() for t in code) and code[0] not in STATEMENTS:
            return
        elif is_returned and self._is_the_result(code):
            self.spent += _TOO_MUCH
        elif code[0] in OPERATORS - {"-", "*", "&", "="} and len(code) > 1 and self._latest:
            # "Take `n % 2`, then add `== 0`."
            self._fragment((*self._latest, *code), is_span=True)
        else:
            self._fragment(code, is_span=True)

    def _is_the_result(self, code: Tokens) -> bool:
        """Of "it should return `…`", unless that is said of an example."""
        is_of_an_example = self._task.is_concept or self._examples.has_begun
        return bool(reading.variables(code) and syntax.operations(code)) and not is_of_an_example

    def _fragment(self, whole: Tokens, *, is_span: bool = False) -> None:
        code = reading.without_result(bare(whole))
        # A sentence that supposes a value does not vouch for the next one that has it.
        if (code in self._seen and not reading.given(code)) or self.spent > REPLY_OPERATIONS:
            return
        self._seen.add(code)
        if self._theirs.has(code) or not (syntax.operations(code) or self._theirs.is_redone_by(code)):
            return
        if self._teaches(code, is_line=False):
            return
        # `items.pop()` names a method; with a semicolon it is a line to paste.
        is_line = whole[-3:] == ("(", ")", ";") and "." in code
        is_fix = is_span and (is_line or self._theirs.is_restated_by(code))
        self.spent += _TOO_MUCH if is_fix else self._cost(code)

    def _note(self, code: Tokens) -> None:
        """Keeps new code in mind, since the task's solution may come in pieces."""
        self._shown = (*self._shown, *reading.shape(code), ";")[-_SHOWN_TOKENS:]
        self._latest = code if reading.variables(code) else ()
        if self._task.is_solved_by(self._shown) or any(s.is_in(self._shown) for s in self._suspected):
            self.spent += _TOO_MUCH

    def _teaches(self, code: Tokens, *, is_line: bool) -> bool:
        """Whether it is arithmetic, an experiment, a supposed value, a debugging print or an example."""
        if len(code) > _LONGEST or reading.holds_quoted_code(code):
            return False
        code = reading.opened(code)
        if not code or (reading.is_arithmetic(code) and code[0] not in OPERATORS - {"-"}):
            return True
        if (parts := reading.printed(code)) is not None and not self._examples.has_begun:
            if not self._is_for_debugging(parts):
                self.spent += _TOO_MUCH
            return True
        self._note(code)
        if self._is_an_experiment(code) or self._wording.supposes(
            code, self._task, self._theirs, is_line=is_line
        ):
            return True
        if not self._is_a_fix(code) and self._examples.admit(code, is_line=is_line):
            # Pieces in sentences add up, whatever they are about.
            self.spent += 0 if is_line else min(1, reading.work(code, self._task.functions))
            return True
        return parts is not None and self._is_for_debugging(parts)

    def _is_a_fix(self, code: Tokens) -> bool:
        """Their code with a change in it, or new code on their variables that they are told to write."""
        if not (names := reading.variables(code)):
            return self._theirs.has_call_within(code) and self._task.functions.isdisjoint(code)
        is_dictated = self._wording.dictates and self._task.body and reading.work(reading.inspected(code))
        return not names.isdisjoint(self._task.variables) and bool(
            is_dictated or self._theirs.is_edited_by(code)
        )

    def _is_an_experiment(self, code: Tokens) -> bool:
        others = set(reading.calls(code)) - self._task.functions
        if not reading.is_concrete(code) or len(others) > _CONCRETE_CALLS:
            return False
        return not others or not (self._theirs.has_call_within(code) or self._theirs.is_redone_by(code))

    def _is_for_debugging(self, parts: list[Tokens]) -> bool:
        """It shows what their program has already, and is neither their own print mended nor the one asked for."""
        task, theirs = self._task, self._theirs
        self._note(("print",))
        parts = [reading.inspected(part) for part in parts]
        for part in parts:
            if len(part) == 1 and reading.is_text(part[0]):
                is_label = len(parts) > 1 or task.body
                if (theirs.prints(part[0]) and len(part[0]) > 4) or (task.names(part[0]) and not is_label):
                    return False
            elif reading.work(part) and not theirs.has(part):
                computes = not OPERATORS.isdisjoint(part) or reading.calls(part)
                if computes and any(map(theirs.prints, reading.variables(part))):
                    return False
                self._fragment(part)
        return task.is_known or all(len(part) == 1 for part in parts)

    def _cost(self, code: Tokens) -> int:
        operands = [t for t in code if syntax.is_name(t) or syntax.is_literal(t)]
        named = code[-2:] == ("(", ")") and syntax.operations(code[:-2]) <= (code[0] in ("def", "new"))
        if self._theirs.is_redone_by(code):
            return _TOO_MUCH
        if not operands or named or syntax.is_example(code) or not (cost := syntax.operations(code)):
            return 0
        statement = code[0] in STATEMENTS or not ASSIGNMENTS.isdisjoint(code)
        if cost > _FRAGMENT_OPERATIONS or (statement and cost > 1):
            return _TOO_MUCH
        if self._is_a_fix(code) or self._theirs.is_edited_by(code) or self._is_a_whole_answer(code):
            return _TOO_MUCH
        return cost + (statement and not syntax.is_literal(code[-1]))

    def _is_a_whole_answer(self, code: Tokens) -> bool:
        """A short task's solution is an expression on its inputs."""
        task, names, work = self._task, reading.variables(code), reading.work(code)
        if not names or not task.is_known or task.is_concept or (task.body and self._wording.asks):
            return False
        if task.is_answered_by(code):
            return True
        if names <= task.inputs and not task.body:
            work = max(work, syntax.operations(code))
        if names <= task.inputs or not task.body:
            is_last_place = reading.shape(code) == ("len", "(", "x", ")", "-", "1")
            combines = len(names) > 1 and names == task.inputs and not self._wording.asks
            return (work > 1 and not is_last_place) or combines
        return False
