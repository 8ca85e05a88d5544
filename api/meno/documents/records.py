"""What reading a file takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from meno.core.errors import QuotaError

MB = 1024 * 1024

Kind = Literal["text", "markdown", "notebook", "pdf", "docx", "pptx"]
Reason = Literal["empty", "too_large", "too_complex", "unsupported", "damaged", "password", "scan"]


@dataclass(frozen=True)
class Limits:
    """The defaults suit a file that is attached to a message."""

    file_bytes: int = 20 * MB
    # What a DOCX or PPTX may unpack to, pictures and videos aside.
    unpacked_bytes: int = 50 * MB
    # Reading stops at either of these, and the document is marked `cut`.
    characters: int = 200_000
    pages: int = 300
    # Asks for one slice of a PDF: so many `pages`, from this one. A slice of a longer PDF may have no text.
    first_page: int | None = None
    # Whether to read what the author keeps from an audience: speaker notes, hidden slides and Word's comments.
    private_notes: bool = True
    seconds: float = 20
    # The address space of the process that reads.
    memory_bytes: int = 200 * MB
    # How long to wait while another file is being read.
    wait_seconds: float = 30
    # A picture is scaled down to fit these.
    image_side: int = 2000
    image_bytes: int = 1 * MB


@dataclass(frozen=True)
class Part:
    # "page 3", "slide 4", "cell 7", a heading, or "" where the file has no name for the place.
    place: str
    text: str
    # Of the page, slide or cell, counted from 1.
    number: int | None = None
    # The bookmarks that a PDF's page lies under, from the outermost.
    chapters: Sequence[str] = ()


@dataclass(frozen=True)
class Document:
    kind: Kind
    parts: tuple[Part, ...]
    # A programming language's id, from a source file's name or a notebook's kernel.
    language: str | None = None
    # Sentences for the learner, about what was left out.
    warnings: tuple[str, ...] = ()
    # Whether a limit ended the reading before the file's end.
    cut: bool = False
    # Of the whole PDF, if this is only a slice of it.
    page_count: int | None = None
    # Whether it has private notes that were not read.
    withheld: bool = False

    @property
    def text(self) -> str:
        """All of it, with each page, slide or cell under its label. Headings are in the text already."""
        return "\n\n".join(
            part.text if part.number is None else f"[{part.place}]\n{part.text}" for part in self.parts
        )


@dataclass(frozen=True)
class Image:
    """Upright, opaque, within the limits, and with no metadata."""

    media_type: Literal["image/png", "image/jpeg"]
    content: bytes = field(repr=False)
    width: int
    height: int


class UnreadableError(Exception):
    """The message tells a learner why, and what to do. It does not name the file."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class BusyError(QuotaError):
    """Other files were being read for the whole wait. Nothing is wrong with this one."""

    def __init__(self) -> None:
        super().__init__("The server is busy reading other files. Try again in a moment.", retry_after=5)


def damaged(what: str) -> UnreadableError:
    return UnreadableError(
        "damaged", f"This {what} is damaged or incomplete. Save or download it again, and try the new copy."
    )


def megabytes(size: int) -> str:
    return f"{size / MB:.3g} MB"
