"""Reads a conversation of ChatGPT's export."""

import json
import re
from datetime import datetime

from meno.transfer.readers.chat import (
    NOT_TEXT,
    Chat,
    Json,
    Message,
    as_id,
    as_keyword,
    as_list,
    as_moment,
    as_object,
    as_objects,
    as_text,
    code_block,
    kept_branch,
    paragraphs,
)

# Citations and widgets stand between private-use characters; older citations are in lenticular brackets.
_MARKER = re.compile(
    r'\ue200entity\ue202\[(?:"[^"\ue200]*", ?"(?P<name>[^"\ue200]*)")?[^\ue200\ue201]*\ue201'
    r"| ?\ue200(?!entity\ue202\[)[^\ue200\ue201]*\ue201|[\ue200-\ue206]| ?【[^【】†\n]*†[^【】\n]*】"
    r"| ?(?:&#8203;|\u200b)?:contentReference\[oaicite:\d+\]\{index=\d+\}(?:&#8203;|\u200b)?"
)
# Few answers have a marker, and looking for these first is many times faster.
_MARKER_SIGNS = (*map(chr, range(0xE200, 0xE207)), "†", "oaicite")
_HIDDEN_BY = ("is_visually_hidden_from_conversation", "is_thinking_preamble_message")


def _time_of(node: Json) -> datetime | None:
    return as_moment(as_object(node.get("message")).get("create_time"))


def _written(content: Json) -> str:
    """Speech is there as its transcript."""
    parts = (as_text(part) or as_text(as_object(part).get("text")) for part in as_list(content.get("parts")))
    return paragraphs(*parts) or as_text(content.get("text"))


def _canvas(call: str) -> str:
    """The document that it creates, or the new text of each change."""
    try:
        given = as_object(json.loads(call, strict=False))
    except (ValueError, RecursionError):
        return ""
    kind, text = as_text(given.get("type")), as_text(given.get("content"))
    changes = (code_block(as_text(change.get("replacement"))) for change in as_objects(given.get("updates")))
    return paragraphs(code_block(text, kind[5:]) if kind.startswith("code/") else text, *changes)


def _shown(message: Json, is_learners: bool) -> str:
    content, metadata = as_object(message.get("content")), as_object(message.get("metadata"))
    kind, recipient = content.get("content_type", "text"), as_text(message.get("recipient")) or "all"
    if recipient.startswith("canmore."):
        return _canvas(_written(content))
    is_aside = message.get("channel") in ("analysis", "commentary") or any(map(metadata.get, _HIDDEN_BY))
    if recipient != "all" or is_aside or kind not in ("text", "multimodal_text", "code"):
        return ""
    text = _written(content)
    if kind == "code":
        return code_block(text, as_text(content.get("language")).replace("unknown", ""))
    if is_learners:
        return text or (NOT_TEXT if kind == "multimodal_text" or metadata.get("attachments") else "")
    is_marked = any(sign in text for sign in _MARKER_SIGNS)
    return _MARKER.sub(lambda found: found["name"] or "", text) if is_marked else text


def read(record: Json) -> Chat:
    nodes = {name: as_object(node) for name, node in as_object(record.get("mapping")).items()}
    messages = []
    for name, node in kept_branch(nodes, as_id(record.get("current_node")), "parent", _time_of):
        message = as_object(node.get("message"))
        if (role := as_keyword(as_object(message.get("author")).get("role"))) in ("user", "assistant"):
            text = _shown(message, role == "user")
            messages.append(Message(as_id(name), role == "user", text, _time_of(node)))
    return Chat(
        as_id(record.get("id") or record.get("conversation_id")),
        as_text(record.get("title")),
        as_moment(record.get("create_time")) or as_moment(record.get("update_time")),
        messages,
        is_private=bool(record.get("is_do_not_remember")),
    )
