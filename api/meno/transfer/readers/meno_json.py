"""Reads an uploaded file, whichever of the accepted shapes it has."""

import json

from pydantic import ValidationError

from meno.core.errors import InvalidError
from meno.core.fields import first_fault
from meno.core.json_input import parse_json
from meno.core.records import MAX_RECORDS
from meno.transfer.records import ImportFile


def _decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError as error:
        raise InvalidError("body", f"is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def _is_one_record_a_line(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    try:
        return bool(rest) and isinstance(parse_json(first), dict)
    except InvalidError:
        return False


def _lines(text: str) -> dict[int, object]:
    records = {}
    # Not `splitlines`, which also splits at characters that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        # Files joined with `cat` have a byte order mark at each seam.
        if line := line.strip("\ufeff \t\r"):
            try:
                records[number] = parse_json(line)
            except InvalidError as error:
                raise InvalidError(f"line {number}", error.reason.replace("line 1 ", "")) from None
            if len(records) > MAX_RECORDS:
                raise InvalidError("body", f"holds more than {MAX_RECORDS:,} exchanges")
    return records


def read_import(data: bytes) -> ImportFile:
    """An export, a list of exchanges, or JSON Lines with an exchange on each line."""
    text = _decoded(data).rstrip("\x1a")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    lines = _lines(text) if _is_one_record_a_line(text) else None
    document = list(lines.values()) if lines else parse_json(text)
    if isinstance(document, dict) and "question" in map(str.lower, document):
        document = [document]
    try:
        return ImportFile.model_validate({"exchanges": document} if isinstance(document, list) else document)
    except ValidationError as error:
        fault, place = first_fault(error), error.errors()[0]["loc"]
        where = f" (line {list(lines)[int(place[1])]})" if lines and len(place) > 1 else ""
        raise InvalidError(fault.field, fault.reason + where) from None
