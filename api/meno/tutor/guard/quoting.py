"""The learner's own code: what the tutor may quote, and what would be that code corrected."""

from itertools import pairwise

from meno.tutor.guard import reading, syntax
from meno.tutor.guard.syntax import ASSIGNMENTS, OPERATORS, STATEMENTS, Tokens, bare

# A fragment this long, with this share of its token pairs in the learner's code, is that code edited.
_EDIT_TOKENS, _EDIT_SHARE = 5, 0.7
# Longer lines are caught by their token pairs.
_SHORT_LINE = 12
# Each search reads all that the learner wrote, so a bound keeps the time linear. No hint comes near it.
_MOST_SEARCHES = 500
_COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "===", "!=", "!=="})


class LearnerCode:
    def __init__(self, learner_text: str) -> None:
        lines = [syntax.plain(line) for line in learner_text.splitlines()]
        code = [syntax.tokens(line) for line in lines]
        parts = (part for line in lines for part in (syntax.unmarked(line), *line.split("`")))
        self._lines = {bare(syntax.tokens(part)) for part in parts}
        self._text = "".join(f"\0{_joined(line)}\0\n" for line in code)
        self._pairs = {pair for line in code for pair in pairwise(line)}
        self._operands = {
            (a, c): b
            for line in code
            for a, b, c in zip(line, line[1:], line[2:], strict=False)
            if b in OPERATORS and (b != "=" or line[0] in ("if", "elif", "while"))
        }
        self._openings = {line[0] for line in code if line}
        self._assigned = {
            line[i] for line in code for i in range(len(line) - 1) if line[i + 1] in ASSIGNMENTS
        }
        self._counters = {a for line in code if line[:1] == ("for",) for a, b in pairwise(line) if b == "="}
        self._calls = {line[:3] for line in code if line[1:2] == (".",)}
        self._shapes = {shape for line in self._lines for shape in _with_one_blank(line)}
        self._printed = {
            token
            for line in code
            for part in reading.printed(reading.opened(bare(line))) or ()
            for token in part
        }
        self._searches = 0

    def has_line(self, code: Tokens) -> bool:
        return bare(code) in self._lines

    def has(self, code: Tokens) -> bool:
        if self.has_line(code):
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

    def sets(self, name: str) -> bool:
        """Whether a statement of theirs gives it a value. A loop's counter takes many."""
        return name in self._assigned and name not in self._counters

    def prints(self, token: str) -> bool:
        return token in self._printed

    def has_call_within(self, code: Tokens) -> bool:
        """As `int(input("Age?"))` has their `input("Age?")`."""
        starts = (code[i : i + 3] for i in range(len(code) - 2) if code[i + 1] == "(")
        return any(reading.is_text(start[2]) and self.has(start) for start in starts)

    def is_restated_by(self, code: Tokens) -> bool:
        """However short, a new version of the learner's assignment or return is the fix."""
        statement = code[:1] == ("return",) or (len(code) > 2 and code[1] in ASSIGNMENTS)
        return statement and len(code) > 1 and code[0] in self._openings

    def is_redone_by(self, code: Tokens) -> bool:
        """One of the learner's statements with a token changed, other arguments, or another value."""
        if len(code) < 3:
            return False
        assigns = code[1] in ASSIGNMENTS and code[0] in self._assigned
        calls = code[:3] in self._calls and len(code) > 5
        return assigns or calls or not self._shapes.isdisjoint(_with_one_blank(code))

    def is_edited_by(self, code: Tokens) -> bool:
        if len(code) == 3:
            return code[1] in OPERATORS - {"="} and (code[0], code[2]) in self._operands
        if any(
            b in _COMPARISONS and self._operands.get((a, c), b) in _COMPARISONS - {b}
            for a, b, c in zip(code, code[1:], code[2:], strict=False)
        ):
            return True
        shared = sum(pair in self._pairs for pair in pairwise(code))
        return len(code) >= _EDIT_TOKENS and shared >= _EDIT_SHARE * (len(code) - 1)


def _joined(code: Tokens) -> str:
    return "\0".join(code)


def _with_one_blank(code: Tokens) -> list[Tokens]:
    return (
        [(*code[:i], "", *code[i + 1 :]) for i in range(len(code))] if 3 <= len(code) <= _SHORT_LINE else []
    )
