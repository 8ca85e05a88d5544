"""Decides how much of a solution a line or sentence gives away."""

import re
from itertools import pairwise

from meno.tutor.guard import syntax
from meno.tutor.guard.syntax import ASSIGNMENTS, OPERATORS, STATEMENTS, Tokens

# `len(items) - 1` does two things and is syntax; with a third it starts to be an answer.
_FRAGMENT_OPERATIONS = 2
# Room to contrast two such fragments, and no more.
REPLY_OPERATIONS = 4
_TOO_MUCH = REPLY_OPERATIONS + 1
# A fragment this long, with this share of its token pairs in the learner's code, is that code edited.
_EDIT_TOKENS, _EDIT_SHARE = 5, 0.7
# Longer lines are caught by their token pairs.
_SHORT_LINE = 12
# Each search reads all that the learner wrote, so a bound keeps the time linear. No hint comes near it.
_MOST_SEARCHES = 500
# A generic type, a header, or printing one variable to look at it.
_ONLY_NAMES = re.compile(
    r"[\w:.]++<[\w:.,<>\[\]? ]{1,60}(?<=>)|#include ?<[\w./]++>|(?:print|console\.log|System\.out\.println)\(\w++\)"
)


class Judge:
    """Knows the learner's own code, and keeps count of the rest in `spent`."""

    def __init__(self, learner_text: str) -> None:
        lines = [syntax.plain(line) for line in learner_text.splitlines()]
        code = [syntax.tokens(line) for line in lines]
        parts = (part for line in lines for part in (syntax.unmarked(line), *line.split("`")))
        self._lines = {_bare(syntax.tokens(part)) for part in parts}
        self._text = "".join(f"\0{_joined(line)}\0\n" for line in code)
        self._pairs = {pair for line in code for pair in pairwise(line)}
        self._operands = {
            (a, c)
            for line in code
            for a, b, c in zip(line, line[1:], line[2:], strict=False)
            if b in OPERATORS
        }
        self._openings = {line[0] for line in code if line}
        self._assigned = {
            line[i] for line in code for i in range(len(line) - 1) if line[i + 1] in ASSIGNMENTS
        }
        self._calls = {line[:3] for line in code if line[1:2] == (".",)}
        self._shapes = {shape for line in self._lines for shape in _with_one_blank(line)}
        self._seen: set[Tokens] = set()
        self._searches = 0
        self.spent = 0

    def block_line(self, line: str) -> None:
        """A line set out as code must be the learner's, a value or an error."""
        line = syntax.unmarked(syntax.plain(line)).strip("` ")
        code = syntax.tokens(line)
        if _bare(code) in self._lines or syntax.is_example(code) or not line.strip("^~ "):
            return
        if error := syntax.ERROR.match(line):
            self.sentence(line[error.end() :], whole_line=False)
        elif len(code) > 1 and code[0] not in STATEMENTS and self._is_theirs(code):
            return
        else:
            self.spent += _TOO_MUCH

    def sentence(self, text: str, *, whole_line: bool) -> None:
        text = syntax.unmarked(syntax.plain(text))
        # Spans with nothing between them read as one.
        text = re.sub(r"` ?`", " ", re.sub(r"`++", "`", text))
        if whole_line and _bare(syntax.tokens(text)) in self._lines:
            return
        if whole_line and " | " in text and "`" not in text:
            for cell in filter(syntax.is_code_line, text.split(" | ")):
                self.block_line(cell)
        for position, part in enumerate(text.split("`")):
            if position % 2:
                self._span(part)
            elif whole_line and "`" not in text and syntax.is_code_line(syntax.words_only(part)):
                self.block_line(part)
            else:
                self._prose(part)

    def _prose(self, text: str) -> None:
        text = syntax.words_only(text).strip()
        if syntax.WORDY_CODE.search(text) and not self._quotes_wordy_code(text):
            self.spent += _TOO_MUCH
        if any(not self._is_theirs(syntax.tokens(found)) for found in syntax.BARE_STATEMENT.findall(text)):
            self.spent += _TOO_MUCH
        for cell in text.split(" | "):
            for run in syntax.bare_runs(cell):
                self._fragment(run)
            # Quotation marks do not make code a value.
            for quoted in re.findall(r"\"([^\"]{6,120}+)\"|(?<!\w)'([^']{6,120}+)'", cell):
                for run in syntax.bare_runs("".join(quoted)):
                    self._fragment(run)

    def _quotes_wordy_code(self, text: str) -> bool:
        found = syntax.WORDY_CODE.search(text)
        return found is not None and self._is_theirs(syntax.tokens(text[found.start() :].strip(":.? ")))

    def _span(self, text: str) -> None:
        code = syntax.tokens(text)
        if _ONLY_NAMES.fullmatch(text):
            return
        if error := syntax.ERROR.match(text):
            self._prose(text[error.end() :])
        elif syntax.WORDY_CODE.search(text):
            self.spent += 0 if self._is_theirs(code) else _TOO_MUCH
        elif len(code) > 2 and all(t.isalpha() for t in code) and code[0] not in STATEMENTS:
            return
        elif self._rewrites_a_statement(_bare(code)) or self._adds_a_call(code):
            self.spent += _TOO_MUCH
        else:
            self._fragment(code)

    def _rewrites_a_statement(self, code: Tokens) -> bool:
        """However short, a new version of the learner's assignment or return is the fix."""
        statement = code[:1] == ("return",) or (len(code) > 2 and code[1] in ASSIGNMENTS)
        return statement and len(code) > 1 and code[0] in self._openings and not self._is_theirs(code)

    def _adds_a_call(self, code: Tokens) -> bool:
        """`items.pop()` names a method; with a semicolon it is a line to paste."""
        return code[-3:] == ("(", ")", ";") and "." in code and not self._is_theirs(code)

    def _fragment(self, code: Tokens) -> None:
        code = _bare(code)
        if code not in self._seen and self.spent <= REPLY_OPERATIONS:
            self._seen.add(code)
            self.spent += self._cost(code)

    def _cost(self, code: Tokens) -> int:
        operands = [t for t in code if syntax.is_name(t) or syntax.is_literal(t)]
        named = code[-2:] == ("(", ")") and syntax.operations(code[:-2]) <= (code[0] in ("def", "new"))
        if self._redoes_a_line(code):
            return _TOO_MUCH
        if not operands or named or syntax.is_example(code) or not (cost := syntax.operations(code)):
            return 0
        if self._is_theirs(code):
            return 0
        statement = code[0] in STATEMENTS or not ASSIGNMENTS.isdisjoint(code)
        if cost > _FRAGMENT_OPERATIONS or (statement and cost > 1) or self._is_an_edit(code):
            return _TOO_MUCH
        return cost + (statement and not syntax.is_literal(code[-1]))

    def _redoes_a_line(self, code: Tokens) -> bool:
        """One of the learner's statements with a token changed, other arguments, or another value."""
        if len(code) < 3 or code in self._lines:
            return False
        # "When i = 3" supposes a value for a counter.
        supposed = len(code[0]) == 1 and code[1] == "=" and code[0] not in self._openings
        assigns = code[1] in ASSIGNMENTS and code[0] in self._assigned and not supposed
        calls = code[:3] in self._calls and len(code) > 5
        changed = not self._shapes.isdisjoint(_with_one_blank(code))
        return (assigns or calls or changed) and not self._is_theirs(code)

    def _is_an_edit(self, code: Tokens) -> bool:
        if len(code) == 3:
            return code[1] in OPERATORS - {"="} and (code[0], code[2]) in self._operands
        shared = sum(pair in self._pairs for pair in pairwise(code))
        return len(code) >= _EDIT_TOKENS and shared >= _EDIT_SHARE * (len(code) - 1)

    def _is_theirs(self, code: Tokens) -> bool:
        if _bare(code) in self._lines:
            return True
        self._searches += 1
        if not code or self._searches > _MOST_SEARCHES:
            return False
        needle = f"\0{_joined(code)}\0"
        if (start := self._text.find(needle)) < 0:
            return False
        # A statement with its end cut off may well be the fix.
        following = self._text[start + len(needle) :][:8].split("\0")[0]
        statement = code[0] in STATEMENTS or not ASSIGNMENTS.isdisjoint(code)
        return not (statement and (following in OPERATORS or following in ("and", "or", "[", ".")))


def _joined(code: Tokens) -> str:
    return "\0".join(code)


def _with_one_blank(code: Tokens) -> list[Tokens]:
    return (
        [(*code[:i], "", *code[i + 1 :]) for i in range(len(code))] if 3 <= len(code) <= _SHORT_LINE else []
    )


def _bare(code: Tokens) -> Tokens:
    return code[:-1] if code and code[-1] in (";", ":", "{") else code
