"""Reads a conversation of Open WebUI's export."""

import re
from datetime import datetime

from meno.llm.protocol import Text
from meno.llm.reasoning import ReasoningFilter
from meno.transfer.readers.chat import (
    NOT_TEXT,
    Chat,
    Json,
    Message,
    as_id,
    as_keyword,
    as_moment,
    as_object,
    as_objects,
    as_text,
    kept_branch,
    paragraphs,
)

# Code comes first in each pattern, and is kept as it is.
_CODE = r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*`)"
_FOLDED = re.compile(
    _CODE + r'|<details\s+type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)', re.S
)
_CITATION = re.compile(_CODE + r"|(?: |(?<=[.,;:!?]))(?:\[\d{1,3}(?:, ?\d{1,3})*\])++(?!\()", re.S)


def _time_of(message: Json) -> datetime | None:
    return as_moment(message.get("timestamp"))


def _without(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found["code"] or "", text)


def _written(message: Json) -> str:
    content = message.get("content")
    return as_text(content) or paragraphs(*(as_text(part.get("text")) for part in as_objects(content)))


def _without_reasoning(text: str) -> str:
    reasoning, kept = ReasoningFilter(), ""
    for piece in (*reasoning.feed(_without(_FOLDED, text)), *reasoning.finish()):
        kept = kept + piece.text if isinstance(piece, Text) else ""
    return kept


def _answer(message: Json) -> str:
    said = (item for item in as_objects(message.get("output")) if item.get("type", "message") == "message")
    text = _without_reasoning(_written(message)) or _without_reasoning(paragraphs(*map(_written, said)))
    return _without(_CITATION, text) if message.get("sources") or message.get("citations") else text


def _question(message: Json) -> str:
    return _written(message) or (NOT_TEXT if message.get("files") else "")


def read(record: Json) -> Chat:
    chat = as_object(record.get("chat")) or record
    history = as_object(chat.get("history"))
    nodes = {name: as_object(node) for name, node in as_object(history.get("messages")).items()}
    listed = kept_branch(nodes, as_id(history.get("currentId")), "parentId", _time_of) or [
        (as_id(message.get("id")), message) for message in as_objects(chat.get("messages"))
    ]
    messages = [
        Message(as_id(name), role == "user", (_question if role == "user" else _answer)(m), _time_of(m))
        for name, m in listed
        if (role := as_keyword(m.get("role"))) in ("user", "assistant")
    ]
    return Chat(
        as_id(record.get("id") or chat.get("id")),
        as_text(record.get("title")) or as_text(chat.get("title")),
        as_moment(record.get("created_at")) or _time_of(chat),
        messages,
    )
