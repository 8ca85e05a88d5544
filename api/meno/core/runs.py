"""What the learner's browser saw when it ran a program. Evidence for teaching, and never for a grade."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from meno.core.fields import Cleaned, length
from meno.core.records import Record
from meno.core.vocabulary import MAX_ANSWER_CHARS

MAX_EXAMPLES, MAX_CHECKS, MAX_STEPS = 200, 10, 6
MAX_VALUE_CHARS, MAX_OUTPUT_CHARS = 300, 1000

_Value = Annotated[str, length(MAX_VALUE_CHARS), Cleaned]
_Count = Annotated[int, Field(ge=0, le=MAX_EXAMPLES)]
_Line = Annotated[int, Field(ge=0, le=1_000_000)]

_FromList = BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value)


class Step(Record):
    """A line that was run, and the variables just before it."""

    line: _Line
    source: _Value = ""
    values: _Value = ""


class Run(Record):
    outcome: Literal["passed", "failed", "error", "slow", "ran", "skipped"] = Field(
        description="`passed` and `failed` are about examples. `ran` ended normally, and had none."
    )
    passed: _Count = 0
    total: _Count = 0
    call: _Value = Field("", description="The first example that failed.")
    expected: _Value = ""
    actual: _Value = ""
    error: _Value = Field("", description="Such as `IndexError: list index out of range`.")
    line: _Line = Field(0, description="Of the error, or 0.")
    source: _Value = Field("", description="That line.")
    output: Annotated[str, length(MAX_OUTPUT_CHARS), Cleaned] = ""
    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS), _FromList] = ()
    needs: Literal["input", "library", "file", "context", "time", "interpreter"] | None = Field(
        None, description="Why it was skipped."
    )

    keeps_blanks = True

    @property
    def is_failure(self) -> bool:
        return self.outcome in ("failed", "error", "slow")


class Check(Run):
    """The run of one code block of a reply."""

    block: Annotated[int, Field(ge=0, le=10_000)] = Field(description="Its place among them, from 0.")


class FailedFix(Record):
    """Code from the reply that is being replaced, and how it failed."""

    code: Annotated[str, length(MAX_ANSWER_CHARS), Cleaned]
    run: Run


Checks = Annotated[tuple[Check, ...], Field(max_length=MAX_CHECKS)]
