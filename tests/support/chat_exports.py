"""Small exports of other assistants. A conversation's messages alternate, the learner's first."""

import io
import json
import zipfile
from datetime import UTC, datetime

# 2025-10-09T08:53:20Z
START = 1_760_000_000
ZIP = ("What does zip do?", "It pairs up items.")


def chatgpt_node(parent, role, *parts, at=START, **fields):
    content = {"content_type": "text", "parts": list(parts)}
    message = {"author": {"role": role}, "create_time": at, "content": content, "recipient": "all"}
    return {"parent": parent, "message": message | fields}


def chatgpt(name, *texts, title="Zip", at=START):
    mapping = {"-1": {"parent": None, "message": None}} | {
        str(n): chatgpt_node(str(n - 1), ("user", "assistant")[n % 2], text, at=at + n)
        for n, text in enumerate(texts)
    }
    return {
        "title": title,
        "create_time": at,
        "mapping": mapping,
        "current_node": str(len(texts) - 1),
        "id": name,
    }


def claude(name, *texts, title="Zip", at=START):
    def when(n):
        return datetime.fromtimestamp(at + n, UTC).isoformat()

    messages = [
        {"uuid": str(n), "sender": ("human", "assistant")[n % 2], "text": text, "created_at": when(n)}
        for n, text in enumerate(texts)
    ]
    return {"uuid": name, "name": title, "created_at": when(0), "chat_messages": messages}


def open_webui(name, *texts, title="Zip", at=START):
    messages = {
        str(n): {
            "parentId": str(n - 1),
            "role": ("user", "assistant")[n % 2],
            "content": text,
            "timestamp": at + n,
        }
        for n, text in enumerate(texts)
    }
    history = {"messages": messages, "currentId": str(len(texts) - 1)}
    return {"id": name, "title": title, "chat": {"history": history}, "created_at": at}


MAKERS = (chatgpt, claude, open_webui)


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return file.getvalue()
