"""Exercises, read from the built-in files and the operator's. docs/practice.md describes the format."""

import random
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from meno.core.errors import SetupError
from meno.core.fields import (
    Cleaned,
    DifficultyName,
    Lowered,
    NotBlank,
    Printable,
    first_fault,
    length,
    one_line,
)
from meno.core.runs import MAX_EXAMPLES, MAX_VALUE_CHARS
from meno.core.vocabulary import DIFFICULTIES, MAX_WORK_CHARS, ExerciseKind
from meno.ledger.learner_data.attempts import MAX_MISCONCEPTION_CHARS, MAX_MISCONCEPTIONS
from meno.memory.curriculum import MOST_TOPICS, Curriculum

BUILT_IN = Path(__file__).with_name("exercises")
LANGUAGES = ("python", "javascript")
MAX_TITLE_CHARS, _MOST_FILES = 80, 20

_Unix = AfterValidator(lambda text: text.replace("\r\n", "\n"))
Text = Annotated[
    str, length(MAX_WORK_CHARS), Cleaned, _Unix, AfterValidator(lambda text: text.strip("\n").rstrip())
]
_Value = Annotated[str, length(MAX_VALUE_CHARS), Cleaned, _Unix]
Files = Annotated[
    Mapping[Annotated[str, Field(pattern=r"^\w[\w.-]{0,60}$")], Text], Field(max_length=_MOST_FILES)
]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Case(Table):
    """One test of an exercise."""

    before: Text = ""
    input: tuple[_Value, ...] = ()
    call: Text = ""
    gives: _Value | None = None
    prints: _Value | None = None
    raises: _Value | None = None

    @model_validator(mode="after")
    def _expects_one_thing(self) -> Self:
        if [self.gives, self.prints, self.raises].count(None) != 2:
            raise ValueError("a test has exactly one of gives, prints and raises")
        if self.gives is not None and not self.call:
            raise ValueError("a test with gives needs a call")
        return self

    @property
    def label(self) -> str:
        """Its input, as the learner sees it."""
        typed = f"Typed: {', '.join(line or '(nothing)' for line in self.input)}" if self.input else ""
        return (
            "\n".join(filter(None, (self.before, typed, self.call)))[:MAX_VALUE_CHARS] or "The whole program"
        )

    @property
    def expected(self) -> str:
        if self.raises is not None:
            return f"raises {self.raises}"
        return self.gives or (self.prints or "").rstrip() or "(nothing)"


class Mistake(Table):
    """A misconception, and how it is known: by the first test that an answer fails, and what it does there."""

    misconception: Annotated[str, length(MAX_MISCONCEPTION_CHARS, 1), BeforeValidator(one_line), Printable]
    hint: Annotated[Text, NotBlank]
    test: int | None = Field(None, ge=1)
    # With None, any failure at that test shows it.
    got: _Value | None = None


class Wrong(Mistake):
    """With an answer that makes the mistake."""

    answer: Text
    got: str = ""


class Exercise(Table):
    id: Annotated[str, Field(max_length=64, pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]
    language: str
    kind: Annotated[ExerciseKind, Lowered]
    title: Annotated[str, length(MAX_TITLE_CHARS, 1), Cleaned]
    level: DifficultyName
    # The first is what it tests.
    concepts: Annotated[tuple[Annotated[str, Lowered], ...], Field(min_length=1, max_length=MOST_TOPICS)]
    story: Annotated[Text, NotBlank]
    written_starter: Text = Field("", alias="starter")
    # For a prediction, the output.
    reference: Annotated[Text, NotBlank]
    explanation: Text = ""
    tests: Annotated[tuple[Case, ...], Field(max_length=MAX_EXAMPLES)] = ()
    files: Files = {}
    wrong: Annotated[tuple[Wrong, ...], Field(max_length=MAX_MISCONCEPTIONS)] = ()

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        is_run = self.kind != "predict"
        if bool(self.tests) != is_run:
            raise ValueError("every kind but predict has tests")
        if bool(self.written_starter) == (self.kind == "order") and self.kind != "write":
            raise ValueError("fix and predict have a starter, and order has none")
        if self.kind == "order" and len(set(self.lines)) < 2:
            raise ValueError("there must be several lines to put in order")
        if is_run and self.files and self.language != "python":
            raise ValueError("in JavaScript, only predict can have files")
        if is_run and not all(wrong.test and wrong.test <= len(self.tests) for wrong in self.wrong):
            raise ValueError("a wrong answer's test is the number of the first that it fails, from 1")
        return self

    @property
    def lines(self) -> list[str]:
        return [line for line in self.reference.splitlines() if line.strip()]

    @cached_property
    def starter(self) -> str:
        """Lines to put in order are always shuffled the same way, with as few as can be left in place."""
        if self.kind != "order":
            return self.written_starter
        dice, lines = random.Random(self.id), self.lines
        shuffles = (dice.sample(lines, len(lines)) for _ in range(20))
        return "\n".join(min(shuffles, key=lambda shuffled: sum(map(str.__eq__, shuffled, lines))))


def _read(path: Path, language: str) -> Iterator[Exercise]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SetupError(f"The exercises in {path} cannot be read as TOML in UTF-8: {error}.") from error
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise SetupError(f"In {path}, {name} stands outside any exercise. Each begins with [its-id].")
        try:
            yield Exercise.model_validate(table | {"id": name.lower(), "language": language})
        except ValidationError as error:
            raise SetupError(f"In {path}, {first_fault(error, name)}.") from error


def exercises_in(path: Path) -> dict[str, Exercise]:
    """Of a file, or of all the files below a folder. Each lies in a folder that is named for its language."""
    if not path.exists():
        raise SetupError(f"There is no folder of exercises at {path}.")
    found: dict[str, Exercise] = {}
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.suffix.lower() != ".toml" or file.name.startswith("."):
            continue
        if (language := file.absolute().parent.name.lower()) not in LANGUAGES:
            raise SetupError(f"Put {file} in a folder named {' or '.join(LANGUAGES)}.")
        for exercise in _read(file, language):
            if found.setdefault(exercise.id, exercise) is not exercise:
                raise SetupError(f"In {file}, the id {exercise.id} is already taken by another exercise.")
    return found


@cache
def _built_in() -> Mapping[str, Exercise]:
    return exercises_in(BUILT_IN)


class Catalogue:
    def __init__(self, curriculum: Curriculum, own: Path | None = None) -> None:
        """The operator's `own` are read at once, so that a fault stops the start. One replaces a built-in of its id."""
        self._curriculum, self._own = curriculum, exercises_in(own) if own else {}
        for exercise in self._own.values():
            if unknown := [name for name in exercise.concepts if name not in curriculum.concepts]:
                raise SetupError(f"In {own}, {exercise.id} names {unknown[0]!r}, which the curriculum lacks.")

    @cached_property
    def _every(self) -> Mapping[str, Exercise]:
        """In teaching order. An operator's curriculum may lack a concept, and then its exercises are left out."""
        place = {name: number for number, name in enumerate(self._curriculum.concepts)}
        taught = [one for one in {**_built_in(), **self._own}.values() if one.concepts[0] in place]
        taught.sort(key=lambda one: (place[one.concepts[0]], DIFFICULTIES.index(one.level)))
        return {exercise.id: exercise for exercise in taught}

    def for_language(self, language: str | None) -> list[Exercise]:
        """With None, those of every language."""
        return [exercise for exercise in self._every.values() if language in (None, exercise.language)]

    def find(self, exercise_id: str) -> Exercise | None:
        return self._every.get(exercise_id)
