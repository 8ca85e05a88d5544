"""Source code and other text, in any usual encoding."""

import charset_normalizer

from meno.documents.collecting import collect
from meno.documents.records import Document, Limits, Part, UnreadableError


def read(name: str, content: bytes, limits: Limits) -> Document:
    match = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise UnreadableError("unsupported", "This file holds binary data, not text.")
    return collect("text", [Part("", str(match))], limits)
