"""Turns a learner's file into its part of a message. Nothing is stored until that message is answered."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from meno.core.attachments import DOCUMENT, MAX_NAME_CHARS, NOTEBOOK, PICTURE, written
from meno.core.errors import InvalidError
from meno.core.fields import storable
from meno.documents import Document, Image, UnreadableError, read_file
from meno.documents.screenshots import SCREENSHOT, vouch_for
from meno.ledger.learner_data.pictures import EncodedPicture

CANNOT_SEE = "This server's model cannot see pictures. Paste the code or the error as text instead."
NO_ROOM = "The message is full. Remove an attachment, or send this one in the next message."
# Far more is read than a message holds, so that the learner can choose a part of it.
LIMITS = replace(SCREENSHOT, characters=2_000_000)

# A file that has to be cut leaves this much of the message for the question.
_QUESTION_CHARS = 2000
_LEAST_CHARS = 500
_KINDS = {"pdf": "PDF", "docx": "Word", "pptx": "PowerPoint", "notebook": "Notebook", "markdown": "Markdown"}
_EXTENSION = re.compile(r"\.([a-z0-9+#]{1,12})$")


@dataclass(frozen=True)
class Portion:
    """Which of a file's pages, slides, cells or lines go, counted from 1."""

    unit: str
    first: int
    last: int
    count: int


@dataclass(frozen=True)
class Attachment:
    """Put `text` into a message, on lines of its own, and send any `picture` in the request's `pictures`."""

    text: str
    warnings: Sequence[str] = ()
    portion: Portion | None = None
    picture: EncodedPicture | None = None


def _tidy(name: str) -> str:
    """One line that opens no fence. A long name keeps its end, which tells its kind."""
    words = re.sub(r"[`\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]", " ", storable(name)).lstrip("~ ").split()
    name, half = " ".join(words) or "file", MAX_NAME_CHARS // 2
    return name if len(name) <= MAX_NAME_CHARS else f"{name[: half - 1]}…{name[-half:]}"


def _label(name: str, document: Document, *, is_whole: bool) -> str:
    if document.kind == "notebook":
        return NOTEBOOK
    # Part of a program would fail if it were run, through no fault of the learner's.
    if document.kind != "text" or not is_whole:
        return DOCUMENT
    extension = _EXTENSION.search(name.lower())
    return extension[1] if extension and extension[1] not in (DOCUMENT, NOTEBOOK, PICTURE) else "text"


def _units(document: Document) -> tuple[str, dict[int, str]]:
    """What it is counted in, and the text of each by its number."""
    if numbered := {p.number: f"[{p.place}]\n{p.text}\n" for p in document.parts if p.number is not None}:
        return {"pdf": "page", "pptx": "slide"}.get(document.kind, "cell"), numbered
    return "line", dict(enumerate(document.text.rstrip().split("\n"), 1))


def _written(name: str, document: Document, portion: Portion, text: str, *, is_whole: bool) -> str:
    unit, count = portion.unit, f"{portion.count:,}{'+' * document.cut}"
    if is_whole:
        size = f"{count} {unit}{'s' * (portion.count != 1)}"
    elif portion.first == portion.last:
        size = f"{unit} {portion.first} of {count}"
    else:
        size = f"{unit}s {portion.first}-{portion.last} of {count}"
    detail = ", ".join(filter(None, [_KINDS.get(document.kind), size]))
    return written(name, _label(name, document, is_whole=is_whole), detail, text.rstrip())


def _of_document(name: str, document: Document, room: int, first: int, last: int | None) -> Attachment:
    unit, units = _units(document)
    count = max(units)
    asked = Portion(unit, first, min(last or count, count), count)
    chosen = {number: text for number, text in units.items() if asked.first <= number <= asked.last}
    if not any(map(str.strip, chosen.values())):
        raise InvalidError("first", f"There is no text in those {unit}s. The last with any is {count}.")
    is_whole = len(chosen) == len(units) and not document.cut
    text = _written(name, document, asked, "\n".join(chosen.values()), is_whole=is_whole)
    if len(text) <= room:
        return Attachment(text, document.warnings, asked)
    texts = list(chosen.values())
    # Its name and fences take at most what they would around all of it, and a longer detail.
    around = len(text) - len("\n".join(texts).rstrip()) + 40
    if (room := room - _QUESTION_CHARS - around) < _LEAST_CHARS:
        raise InvalidError("file", NO_ROOM)
    fitting = bisect_right(list(accumulate(len(one) + 1 for one in texts)), room)
    portion = replace(asked, last=list(chosen)[max(fitting, 1) - 1])
    if fitting:
        said = f"It is too long for one message, so nothing after {unit} {portion.last} is sent."
    else:
        said = f"It is too long for one message, so only the start of {unit} {portion.last} is sent."
    kept = "\n".join(texts[:fitting]) if fitting else f"{texts[0][:room]} …"
    return Attachment(
        _written(name, document, portion, kept, is_whole=False), (said, *document.warnings), portion
    )


def _of_picture(name: str, image: Image) -> Attachment:
    picture_id = hashlib.blake2b(image.content, digest_size=12).hexdigest()
    text = written(name, PICTURE, f"Picture, {image.width} x {image.height}", picture_id)
    return Attachment(text, picture=EncodedPicture.of(picture_id, vouch_for(image)))


def attach(
    name: str, content: bytes, *, sees_pictures: bool, room: int, first: int = 1, last: int | None = None
) -> Attachment:
    """`room` is how many characters of the message it may take."""
    try:
        found = read_file(name := _tidy(name), content, LIMITS)
    except UnreadableError as error:
        raise InvalidError("file", str(error)) from None
    if isinstance(found, Document):
        return _of_document(name, found, room, first, last)
    if not sees_pictures:
        raise InvalidError("file", CANNOT_SEE)
    if len((attachment := _of_picture(name, found)).text) > room:
        raise InvalidError("file", NO_ROOM)
    return attachment
