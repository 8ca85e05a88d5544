"""What the readers of other assistants' chats give, and the steps that they share.

These formats are undocumented and change, so a field of an unexpected type counts as absent.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from meno.core.dates import read_moment
from meno.core.fences import fenced
from meno.core.fields import storable

Json = Mapping[str, Any]

# Stands in a question for what the export does not hold as text.
NOT_TEXT = "[An image or file, which was not imported]"


@dataclass(frozen=True)
class Message:
    id: str
    is_learners: bool
    text: str
    created_at: datetime | None


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    created_at: datetime | None
    # What the learner saw, on the branch that they kept.
    messages: list[Message]
    # The learner asked the assistant not to remember it.
    is_private: bool = False


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: object) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: object) -> str:
    return storable(value).replace("\r\n", "\n") if isinstance(value, str) else ""


def as_id(value: object) -> str:
    return str(value) if type(value) is int else as_text(value)


def as_keyword(value: object) -> str:
    return as_text(value).strip().lower()


def as_moment(value: object) -> datetime | None:
    try:
        return read_moment(value)
    except ValueError:
        return None


def paragraphs(*texts: str) -> str:
    """The first line of each keeps its indentation, since it may be code."""
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def code_block(code: str, label: str = "") -> str:
    return fenced(code.strip("\n"), label if label.isprintable() and "`" not in label else "") if code else ""


def kept_branch(
    nodes: Mapping[str, Json],
    leaf: str,
    parent_field: str,
    time_of: Callable[[Json], datetime | None],
) -> list[tuple[str, Json]]:
    """From the root to `leaf`, or else to the newest message that nothing follows. A cycle ends it."""
    if leaf not in nodes:
        parents = {as_id(node.get(parent_field)) for node in nodes.values()}
        ends = [name for name in nodes if name not in parents] or list(nodes)
        times = {name: moment.timestamp() if (moment := time_of(nodes[name])) else 0 for name in ends}
        # Of equals, the last in the file.
        leaf = max(reversed(ends), key=times.__getitem__, default="")
    branch: dict[str, Json] = {}
    while leaf in nodes and leaf not in branch:
        branch[leaf] = nodes[leaf]
        leaf = as_id(nodes[leaf].get(parent_field))
    return list(reversed(branch.items()))
