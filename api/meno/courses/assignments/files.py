"""Assignments as files, in the TOML format of exercises."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo
from typing import Any

from dateutil import parser
from pydantic import ValidationError

from meno.core.dates import read_moment
from meno.core.errors import InvalidError
from meno.core.fields import first_fault, storable
from meno.courses.assignments.authoring import MAX_ASSIGNMENTS, Written
from meno.documents import Document, Limits, UnreadableError, read_file
from meno.practice.catalogue import LANGUAGES
from meno.search.code_language import evidence_in
from meno.search.terms import fold

_GIVES_ITSELF_AWAY = ("predict", "order")
_END_OF_DAY = time(23, 59)


@dataclass(frozen=True)
class Read:
    written: Sequence[Written]
    # The ids of exercises whose kind cannot be an assignment.
    left_out: Sequence[str]


def _text(content: bytes) -> str:
    try:
        document = read_file("assignment.toml", content, Limits(characters=len(content) + 1))
    except UnreadableError as error:
        raise InvalidError("file", str(error)) from None
    if not isinstance(document, Document) or document.kind != "text":
        raise InvalidError(
            "file", "is not a TOML file; to set a task from a document, paste it into the form"
        )
    return document.text


def _due(value: object, zone: tzinfo) -> datetime:
    """A time with no offset is the uploader's own, and a day with no time ends at 23:59."""
    moment = read_moment(text := str(value))
    early, late = (parser.parse(text, default=datetime.combine(moment, at)) for at in (time(), _END_OF_DAY))
    if early.tzinfo:
        return moment
    return (early if early.hour == late.hour else late).replace(tzinfo=zone)


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    """Keys in any letter case. The names of files keep theirs."""
    return {
        key.lower(): [_lowered(one) if isinstance(one, dict) else one for one in value]
        if isinstance(value, list)
        else value
        for key, value in table.items()
    }


def _language(table: dict[str, Any], usual: str) -> str:
    """The format leaves it to a folder's name, so it is read from the code."""
    code = f"{table.get('starter', '')}\n{table.get('reference', '')}"
    signs = Counter(language for languages in evidence_in(code) for language in languages)
    signs["javascript"] += sum(line.endswith(";") for line in code.splitlines())
    return max((usual, *LANGUAGES), key=signs.__getitem__)


def _written(name: str, table: dict[str, Any], language: str, zone: tzinfo) -> Written:
    values = {"language": _language(table, language), **table}
    try:
        values["due_at"] = _due(due, zone) if (due := values.pop("due", None)) else None
    except (ValueError, ArithmeticError) as error:
        raise InvalidError(f"{name}.due", storable(str(error))) from None
    try:
        return Written.model_validate(values)
    except ValidationError as error:
        raise first_fault(error, name) from None


def read(content: bytes, language: str | None, zone: tzinfo) -> Read:
    """`language` is the course's."""
    try:
        tables = tomllib.loads(_text(content))
    except (ValueError, RecursionError) as error:
        raise InvalidError("file", storable(f"cannot be read as TOML: {str(error)[:200]}")) from None
    if not 0 < len(tables) <= MAX_ASSIGNMENTS:
        raise InvalidError("file", f"must hold from 1 to {MAX_ASSIGNMENTS} exercises, each under its [id]")
    usual, written, left_out = "javascript" if language == "javascript" else "python", [], []
    for key, table in tables.items():
        name = storable(key[:64])
        if not isinstance(table, dict):
            raise InvalidError("file", f"{name} stands outside any exercise; each begins with [its-id]")
        table = _lowered(table)
        if str(table.get("kind")).strip().lower() in _GIVES_ITSELF_AWAY:
            left_out.append(name)
        else:
            written.append(_written(name, table, usual, zone))
    if not written:
        raise InvalidError("file", "has only predict and order exercises; an assignment is write or fix")
    return Read(written, left_out)


def id_for(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", fold(title).lower()))[:64].strip("-") or "assignment"


def text_of(written: Written) -> str:
    import tomli_w

    table: dict[str, Any] = {"kind": written.kind, "language": written.language, "level": written.level}
    table |= written.model_dump(mode="json", exclude_defaults=True, exclude={"due_at"})
    if written.due_at:
        table["due"] = written.due_at.astimezone(UTC)
    return tomli_w.dumps({id_for(written.title): table}, multiline_strings=True)
