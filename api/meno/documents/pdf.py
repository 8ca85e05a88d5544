"""A PDF's text, page by page."""

from io import BytesIO

from pypdf import PdfReader

from meno.documents.collecting import collect
from meno.documents.records import Document, Limits, Part


def read(_name: str, content: bytes, limits: Limits) -> Document:
    pages = enumerate(PdfReader(BytesIO(content)).pages, 1)
    return collect("pdf", (Part(f"page {n}", page.extract_text(), n) for n, page in pages), limits)
