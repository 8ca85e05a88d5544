"""A PDF's text, page by page, and which pages have none to give."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from meno.documents.collecting import collect, numbered, warned
from meno.documents.pdf_layout import page_text
from meno.documents.records import Document, Limits, Part, UnreadableError, damaged

# A scanned page may carry a little text: its number, or "Scanned with CamScanner".
_STAMP_CHARACTERS = 40
# What the letters of a font come out as when the file does not say which is which.
_UNKNOWN_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read(_name: str, content: bytes, limits: Limits) -> Document:
    pdf = _opened(content)
    scanned: list[int] = []
    garbled: list[int] = []
    broken: list[int] = []

    def pages() -> Iterator[Part]:
        for number in range(1, len(pdf) + 1):
            text = ""
            try:
                with closing(pdf[number - 1]) as page:
                    text = page_text(page)
                    letters = len("".join(text.split()))
                    if letters < _STAMP_CHARACTERS and _is_picture(page, has_text=bool(letters)):
                        scanned.append(number)
                    elif len(_UNKNOWN_LETTER.findall(text)) > letters / 4:
                        garbled.append(number)
                        text = ""
            except pypdfium2.PdfiumError:
                broken.append(number)
            yield Part(f"page {number}", text, number)

    document = collect("pdf", pages(), limits)
    incomplete = b"%%EOF" not in content[-4096:]
    if all(part.number in scanned for part in document.parts):
        if broken or incomplete:
            raise damaged("PDF")
        if scanned or garbled:
            why = (
                "is a scan: its pages are pictures, not text" if scanned else "has fonts that cannot be read"
            )
            raise UnreadableError("scan", f"This PDF {why}. Take a screenshot of a page, or type the text.")
    return warned(
        document,
        f"Scans and pictures cannot be read: {numbered('page', scanned)}." if scanned else "",
        f"The fonts of {numbered('page', garbled)} cannot be read." if garbled else "",
        f"The file is damaged at {numbered('page', broken)}." if broken else "",
        "The file seems incomplete, so some text may be missing." if incomplete else "",
    )


def _opened(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(
                "password", "This PDF is locked with a password. Save a copy without one."
            ) from None
        raise


def _is_picture(page: pypdfium2.PdfPage, has_text: bool) -> bool:
    """Whether a page with little or no text is mostly an image, or has its letters drawn as shapes."""
    covered = 0.0
    for count, drawn in enumerate(page.get_objects(), 1):
        if drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = drawn.get_bounds()
            covered += (right - left) * (top - bottom)
        if not has_text and (covered or count > _STAMP_CHARACTERS):
            return True
    return bool(covered > page.get_width() * page.get_height() / 2)
