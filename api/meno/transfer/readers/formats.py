"""Tells a file's format by the fields of its records, and reads the chats of one that has them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Literal

from meno.core.errors import InvalidError
from meno.transfer.readers import chatgpt, claude, open_webui
from meno.transfer.readers.chat import Chat, Json, as_object
from meno.transfer.readers.file_text import FileText, NotTextError
from meno.transfer.readers.loose_json import LooseJson

Assistant = Literal["ChatGPT", "Claude", "Open WebUI"]
# For a large export, Claude gives a list of links to its zips.
Format = Literal[Assistant, "Meno", "links"]

READERS: Mapping[Assistant, Callable[[Json], Chat]] = {
    "ChatGPT": chatgpt.read,
    "Claude": claude.read,
    "Open WebUI": open_webui.read,
}
# The fields that mark a conversation, each with the character that its value begins with.
# static/js/account/import-files.js looks for the same names.
_MARKS: tuple[tuple[Assistant, set[str]], ...] = (
    ("ChatGPT", {"mapping{"}),
    ("Claude", {"chat_messages["}),
    ("Open WebUI", {"chat{"}),
    ("Open WebUI", {"history{"}),
    ("Open WebUI", {"messages[", 'title"'}),
)
_LINKS_MARK = "data_files["
_MARKING = {_LINKS_MARK, *(mark for _, marks in _MARKS for mark in marks)}
_OPENINGS: Mapping[type, str] = {dict: "{", list: "[", str: '"'}
# An export has `retention_days` before its long lists.
_OWN_FIELDS = ("exchanges", "question", "retention_days")
# So that a few odd records at the start do not hide the format.
_RECORDS_TRIED = 20


def _marked(fields: set[str]) -> Assistant | None:
    return next((assistant for assistant, marks in _MARKS if marks <= fields), None)


def _is_own(stream: LooseJson, seen: set[str]) -> bool:
    """Of the record that comes next. It adds its marks to `seen`."""
    if stream.peek() != "{":
        stream.skip()
        return False
    for name in stream.keys():  # noqa: SIM118
        if name.strip().lower() in _OWN_FIELDS:
            return True
        seen |= {name + stream.peek()} & _MARKING
        stream.skip()
    return False


def format_of(pieces: Iterable[bytes]) -> Format | None:
    """A fault in the file is left for its reader to report."""
    stream = LooseJson(FileText(pieces).whole())
    seen: set[str] = set()
    with suppress(InvalidError, NotTextError):
        opening = stream.peek()
        for _ in islice(stream.entries(), _RECORDS_TRIED) if opening == "[" else range(opening == "{"):
            if _is_own(stream, seen):
                return "Meno"
            if _marked(seen):
                break
    return _marked(seen) or ("links" if _LINKS_MARK in seen else None)


def _assistant_of(record: Json) -> Assistant | None:
    return _marked({name + _OPENINGS.get(type(value), "") for name, value in record.items()})


def chats_in(pieces: Iterable[bytes]) -> Iterator[tuple[Assistant, Chat, bool] | None]:
    """Each with whether it was too large to read whole. A record that is no conversation gives None."""
    stream = LooseJson(FileText(pieces).whole())
    try:
        for record in map(as_object, stream.records()):
            assistant = _assistant_of(record)
            yield assistant and (assistant, READERS[assistant](record), stream.is_cut)
    except NotTextError as error:
        raise InvalidError("body", str(error)) from None
