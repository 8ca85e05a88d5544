"""How a message holds its attachments: each under its name, in a fence that says "attached".

A message is thus one text, whether it is a draft, a request or a stored question. A picture's fence holds only
its id. The page reads the same form (static/js/chat/message.js).
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from meno.core.fences import fenced

# The labels of what is no source file. A document is to be read, and never run.
DOCUMENT, NOTEBOOK, PICTURE = "document", "notebook", "picture"
# In one message, and in one prompt.
MAX_PICTURES = 4
MAX_NAME_CHARS = 120
PICTURE_ID = "[0-9a-f]{24}"
# The line above each page, slide or cell.
PLACE = re.compile(r"\[((?:page|slide|cell) \d{1,6})\]")

_OPENING = re.compile(r"(`{3,}+)([^\s`]{1,24}) attached: ([^`]{0,200})")


@dataclass(frozen=True)
class Attached:
    name: str
    # One of the three above, or a source file's extension.
    label: str
    # Such as "PDF, pages 1-12 of 40".
    detail: str
    lines: Sequence[str]
    # Its lines in the message, from its name to its closing fence.
    span: range

    @property
    def is_source(self) -> bool:
        return self.label not in (DOCUMENT, NOTEBOOK, PICTURE)

    @property
    def picture_id(self) -> str | None:
        text = "".join(self.lines[:2])
        return text if self.label == PICTURE and re.fullmatch(PICTURE_ID, text) else None


def written(name: str, label: str, detail: str, text: str) -> str:
    return f"{name}:\n{fenced(text, f'{label} attached: {detail}')}"


def attached_among(lines: Sequence[str]) -> Iterator[Attached]:
    """One whose fence is never closed takes the rest, as in a message of which only the start is read."""
    number = 1
    while number < len(lines):
        opening, above = _OPENING.fullmatch(lines[number]), lines[number - 1]
        if opening and above.endswith(":") and len(above) <= MAX_NAME_CHARS + 1:
            end = next((n for n in range(number + 1, len(lines)) if lines[n] == opening[1]), len(lines))
            span = range(number - 1, min(end + 1, len(lines)))
            yield Attached(above[:-1], opening[2], opening[3], lines[number + 1 : end], span)
            number = end
        number += 1


def attached_in(message: str) -> list[Attached]:
    return list(attached_among(message.splitlines())) if " attached: " in message else []


def pictures_in(message: str) -> dict[str, str]:
    """Their names, by id."""
    return {one.picture_id: one.name for one in attached_in(message) if one.picture_id}


def replacing(message: str, stand_in: Callable[[Attached], str | None]) -> str:
    """With other text in the place of each attachment for which there is any."""
    changes = [(one.span, text) for one in attached_in(message) if (text := stand_in(one)) is not None]
    if not changes:
        return message
    lines = message.splitlines()
    for span, text in reversed(changes):
        lines[span.start : span.stop] = [text]
    return "\n".join(lines)


def words_of(message: str) -> str:
    """What the learner typed."""
    return replacing(message, lambda _: "")


def without_documents(message: str) -> str:
    """What is the learner's own work: an error that an assignment describes is not one that they made."""
    return replacing(message, lambda one: "" if one.label in (DOCUMENT, PICTURE) else None)


def without_marks(message: str) -> str:
    """Without the words that every attachment has, by which any two would seem to be about the same."""
    return replacing(
        message,
        lambda one: one.name if one.label == PICTURE else f"{one.name}:\n" + fenced("\n".join(one.lines), ""),
    )
