"""Tells a file's kind from its first bytes, and hands it to the reader for that kind."""

import re
from importlib import import_module
from io import BytesIO
from typing import IO, Literal

from meno.documents.records import Document, Image, Limits, UnreadableError, damaged

# Each is a module here with a `read`, imported only when it is needed.
Reader = Literal["text", "pdf", "office", "pictures"]

_READERS: dict[bytes, Reader] = {
    # Some servers put a BOM or blank lines before a PDF.
    rb"(\xef\xbb\xbf)?\s*%PDF-\d": "pdf",
    rb"PK(\x03\x04|\x05\x06)|\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "office",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0": "pictures",
}
_NOUNS: dict[Reader, str] = {"text": "file", "pdf": "PDF", "office": "document", "pictures": "picture"}

# As much of a file as tells its kind.
START_BYTES = 1024

ARCHIVE = "This is an archive. Unpack it, and choose the files that you need."
_REFUSED = {
    rb"\0...ftyp(hei[cxms]|hev[cx]|m[is]f1)": (
        "This is a HEIC photo, which cannot be read. Save it as JPEG, or take a screenshot of it."
    ),
    rb"\0...ftypavi[fs]|II\*\0|MM\0\*|8BPS\0": (
        "This kind of picture cannot be read. Save it as PNG or JPEG, or take a screenshot of it."
    ),
    rb"\0...ftyp|\x1aE\xdf\xa3|RIFF....(WAVE|AVI )|OggS\0|ID3[\x02-\x04]|fLaC[\0\x80]": (
        "This is a video or sound file, which cannot be read. Take a screenshot, or paste the text."
    ),
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar(\0|  \0)": ARCHIVE,
    rb"\x7fELF|MZ.\0|\xca\xfe\xba\xbe|[\xce\xcf]\xfa\xed\xfe|\0asm|.[\x0a-\x0f]\r\n[\0-\x03]\0\0\0": (
        "This is a compiled program. Choose its source code instead."
    ),
    rb"SQLite format 3\0": "This is a database. Export its schema or some rows as SQL or CSV.",
    rb"\{\\rtf1": "This is a Rich Text file. Save it as plain text, DOCX or PDF.",
}


def recognise(content: bytes) -> Reader:
    """Raises for a kind that is known and cannot be read. Whatever is left may be text."""
    start = content[:START_BYTES]
    for signature, reader in _READERS.items():
        if re.match(signature, start, re.DOTALL):
            return reader
    for signature, message in _REFUSED.items():
        if re.match(signature, start, re.DOTALL):
            raise UnreadableError("unsupported", message)
    return "text"


def out_of_memory() -> UnreadableError:
    return UnreadableError(
        "too_complex", "This file needs too much memory to read. Try only the part that you need."
    )


def read(name: str, content: bytes | IO[bytes], limits: Limits) -> Document | Image:
    """Reads in this process, with no limit on time or memory."""
    file = BytesIO(content) if isinstance(content, bytes) else content
    file.seek(0)
    reader = recognise(file.read(START_BYTES))
    file.seek(0)
    module = import_module(f"meno.documents.{reader}")
    try:
        result: Document | Image = module.read(name, file, limits)
    except (UnreadableError, ImportError):
        raise
    except MemoryError:
        raise out_of_memory() from None
    except Exception as error:
        # A parser that meets a broken file may raise anything at all.
        raise damaged(_NOUNS[reader]) from error
    if isinstance(result, Document) and not result.parts and not result.page_count:
        raise UnreadableError("empty", "This file has no text in it.")
    return result
