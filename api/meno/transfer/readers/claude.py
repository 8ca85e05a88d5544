"""Reads a conversation of Claude's export."""

import re
from datetime import datetime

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
    code_block,
    kept_branch,
    paragraphs,
)

_PARENT = "parent_message_uuid"
# Older exports have thoughts and artifacts in the text.
_THINKING = re.compile(r"<antThinking>.*?(?:</antThinking>|\Z)", re.S | re.I)
_ARTIFACT = re.compile(r"<antArtifact\b([^<>]*)>(.*?)(?:</antArtifact>|\Z)", re.S | re.I)
_ATTRIBUTE = re.compile(r'\b(type|language)="([^"]*)"')
_CITATION = re.compile(r"</?antml:cite\b[^<>]*>")
# What `text` has in the place of a tool's block.
_STAND_IN = re.compile(r"```\s*This block is not supported on your current device yet\.\s*```")
_LABELS = {"text/html": "html", "application/vnd.ant.react": "jsx", "image/svg+xml": "svg"}


def _time_of(message: Json) -> datetime | None:
    return as_moment(message.get("created_at"))


def _artifact(text: str, about: Json) -> str:
    kind = as_text(about.get("type"))
    if kind == "text/markdown":
        return text
    return code_block(text, as_text(about.get("language")) or _LABELS.get(kind, ""))


def _file(name: str, text: str) -> str:
    _, dot, ending = name.rpartition(".")
    return code_block(text, ending if dot else "")


def _made_by(call: Json) -> str:
    """An artifact or a file is part of the answer. Of a change to one, it is the new text."""
    given = as_object(call.get("input"))
    if call.get("name") == "artifacts":
        return _artifact(as_text(given.get("content") or given.get("new_str")), given)
    if call.get("name") in ("create_file", "str_replace"):
        return _file(as_text(given.get("path")), as_text(given.get("file_text") or given.get("new_str")))
    return ""


def _written(message: Json) -> str:
    """`text` repeats the blocks, thoughts included, so it counts only where they say nothing."""
    blocks = as_objects(message.get("content"))
    text = paragraphs(*(as_text(b.get("text")) if b.get("type") == "text" else _made_by(b) for b in blocks))
    if text or any(block.get("type") == "thinking" for block in blocks):
        return text
    return as_text(message.get("text")) or as_text(message.get("content"))


def _question(message: Json) -> str:
    """A long paste is an attachment."""
    attached = as_objects(message.get("attachments"))
    pastes = (_file(as_text(a.get("file_name")), as_text(a.get("extracted_content"))) for a in attached)
    return paragraphs(_written(message), *pastes) or (NOT_TEXT if attached or message.get("files") else "")


def _answer(message: Json) -> str:
    text = _written(message)
    for hidden in (_THINKING, _CITATION, _STAND_IN):
        text = hidden.sub("", text)
    return _ARTIFACT.sub(lambda found: f"\n{_artifact(found[2], dict(_ATTRIBUTE.findall(found[1])))}\n", text)


def read(record: Json) -> Chat:
    listed = [(as_id(message.get("uuid")), message) for message in as_objects(record.get("chat_messages"))]
    nodes = dict(listed)
    # Older exports are flat.
    if any(as_id(message.get(_PARENT)) in nodes for message in nodes.values() if message.get(_PARENT)):
        before = [None, *nodes]
        linked = {name: {_PARENT: before[at], **message} for at, (name, message) in enumerate(nodes.items())}
        listed = kept_branch(linked, as_id(record.get("current_leaf_message_uuid")), _PARENT, _time_of)
    messages = [
        Message(name, sender == "human", (_question if sender == "human" else _answer)(m), _time_of(m))
        for name, m in listed
        if (sender := as_keyword(m.get("sender"))) in ("human", "assistant")
    ]
    return Chat(as_id(record.get("uuid")), as_text(record.get("name")), _time_of(record), messages)
