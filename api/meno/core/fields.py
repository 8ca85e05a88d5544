"""Validated field types, shared by request bodies and imported files."""

import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError

from meno.core.dates import read_moment
from meno.core.errors import InvalidError
from meno.core.languages import normalise_language
from meno.core.vocabulary import (
    MAX_ANSWER_CHARS,
    MAX_ID_CHARS,
    MAX_LANGUAGE_CHARS,
    MAX_MESSAGE_CHARS,
    MAX_NOTE_CHARS,
    AgentType,
    Difficulty,
)

MAX_TAGS = 20
# Not spaces, nor the joiners that Persian and emoji need.
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which databases and tokenizers refuse."""
    return _SURROGATE.sub("\ufffd", text.replace("\0", ""))


def _cleaned(value: object) -> object:
    return storable(value) if isinstance(value, str) else value


def _lowered(value: object) -> object:
    return storable(value).strip().lower() if isinstance(value, str) else value


def _normalised_language(value: object) -> object:
    short = isinstance(value, str) and len(value) <= 5 * MAX_LANGUAGE_CHARS
    return normalise_language(storable(str(value))) if short else value


def one_line(value: object) -> object:
    return " ".join(storable(value).split()) if isinstance(value, str) else value


def plain_line(value: object, most: int | None = None) -> str:
    """On one line, without the controls that would hide a name or turn its neighbours around. Empty if no text."""
    return str(one_line(_CONTROLS.sub("", value)))[:most].rstrip() if isinstance(value, str) else ""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must not hold control characters")
    return text


def _id_text(value: object) -> object:
    """Other programs number their records."""
    return str(value) if type(value) is int else _cleaned(value)


def _without_repeats(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tags))


def length(most: int, least: int = 0) -> StringConstraints:
    return StringConstraints(min_length=least, max_length=most)


Cleaned = BeforeValidator(_cleaned)
Lowered = BeforeValidator(_lowered)
NotBlank = AfterValidator(_not_blank)
Printable = AfterValidator(_printable)

MessageText = Annotated[str, length(MAX_MESSAGE_CHARS, 1), Cleaned, NotBlank]
AnswerText = Annotated[str, length(MAX_ANSWER_CHARS), Cleaned]
NoteText = Annotated[str, length(MAX_NOTE_CHARS, 1), Cleaned, NotBlank]
ReviewAnswer = Annotated[str, length(5000), Cleaned]
Id = Annotated[str, length(MAX_ID_CHARS, 1), BeforeValidator(_id_text), NotBlank, Printable]
Language = Annotated[str, length(MAX_LANGUAGE_CHARS, 1), BeforeValidator(_normalised_language), Printable]
AgentTypeName = Annotated[AgentType, Lowered]
DifficultyName = Annotated[Difficulty, Lowered]
Tag = Annotated[str, length(40, 1), Lowered, Printable]
Tags = Annotated[tuple[Tag, ...], Field(max_length=MAX_TAGS), AfterValidator(_without_repeats)]
Importance = Annotated[float, Field(ge=0, le=10, strict=True)]
Days = Annotated[int, Field(ge=1, le=36_500, strict=True)]
Moment = Annotated[datetime, BeforeValidator(read_moment)]


def now() -> datetime:
    return datetime.now(UTC)


def first_fault(error: ValidationError, within: str = "") -> InvalidError:
    """Name the first bad field as a path such as `exchanges[3].question`, without quoting its value."""
    fault = error.errors(include_input=False)[0]
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in fault["loc"])
    reason = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "model_type":
        reason = "must be a JSON object"
    return InvalidError(storable(within + steps).lstrip(".") or "body", reason[0].lower() + reason[1:])
