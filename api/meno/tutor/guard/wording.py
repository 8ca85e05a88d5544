"""What the sentence around some code does with it: `n = 3` may be supposed for a trace, or be the fix."""

import re
from dataclasses import dataclass

from meno.tutor.guard import reading, syntax
from meno.tutor.guard.quoting import LearnerCode
from meno.tutor.guard.syntax import Tokens
from meno.tutor.guard.task import Task

_SUPPOSING = re.compile(
    r"\b(?:when|if|suppose|say|assume|imagine|take|after|cuando|si|quand|wenn|quando|если|когда)"
    r"(?: that)? \w++ ?[=<>]",
    re.I,
)
_TRYING = re.compile(r"\b(?:try|with|for|con|avec|mit|com) \w++ ?=", re.I)
_DICTATING = re.compile(
    r"^(?:just |simply )?(?:use|make it)\b|\b(?:write|set|change|replace|instead)\b", re.I
)
_VALUES = re.compile(r"(?<![\w.])(\w++) ?= ?(?=[-\d\"'\[({?]|[TtFfNn][a-z]{3,4}\b)")


@dataclass(frozen=True)
class Wording:
    """Of the sentence that some code stands in."""

    asks: bool = False
    is_supposing: bool = False
    is_trying: bool = False
    dictates: bool = False
    # The variables that it gives values to, in order.
    given: tuple[str, ...] = ()

    @classmethod
    def of(cls, sentence: str, *, is_output: bool = False) -> "Wording":
        text = sentence.replace("`", "")
        asks = text.rstrip().endswith(("?", "？", "؟"))
        return cls(
            asks=asks,
            dictates=not asks and bool(_DICTATING.search(text)),
            is_supposing=is_output or bool(_SUPPOSING.search(text)),
            is_trying=bool(_TRYING.search(text)),
            given=tuple(_VALUES.findall(text)),
        )

    def supposes(self, code: Tokens, task: Task, theirs: LearnerCode, *, is_line: bool) -> bool:
        if (name := reading.given(code)) is None:
            # "What happens when `n < 0`, or when `i == len(items)`?"
            is_bounded = code[1:2] in (("<",), (">",)) and syntax.is_value(code[2:])
            is_equal = code[1:2] in (("=",), ("==",), ("===",)) and (
                syntax.is_value(code[2:]) or theirs.has(code[2:])
            )
            is_a_check = is_equal and theirs.sets(code[0]) and not theirs.is_edited_by(code)
            return self.asks and (is_a_check or (self.is_supposing and (is_bounded or is_equal)))
        if code[1] == "=" and not theirs.sets(name):
            return name in task.variables and (not is_line or name in task.inputs)
        is_a_trace = len(self.given) > 1 and any(
            other in task.variables and not theirs.sets(other) for other in self.given
        )
        if self.is_supposing or is_a_trace:
            return True
        is_a_start = reading.is_a_start(code[code.index("=") + 1 :])
        return not (is_a_start or self.dictates) and (self.asks or self.is_trying or len(self.given) > 1)
