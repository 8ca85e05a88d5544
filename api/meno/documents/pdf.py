"""A PDF's text, page by page, and which pages have none to give."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from operator import itemgetter
from typing import IO

import pypdfium2
from pypdfium2 import raw

from meno.documents.collecting import collect, numbered, plain, warned
from meno.documents.pdf_layout import page_text
from meno.documents.records import Document, Limits, Part, UnreadableError, damaged

# A scanned page may carry a little text: its number, or "Scanned with CamScanner".
_STAMP_CHARACTERS = 40
_LONGEST_BOOKMARK = 200
# What the letters of a font come out as when the file does not say which is which.
_UNKNOWN_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read(_name: str, file: IO[bytes], limits: Limits) -> Document:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
    incomplete = b"%%EOF" not in file.read()
    pdf = _opened(file)
    numbers = range(1, len(pdf) + 1)
    if limits.first_page:
        numbers = numbers[limits.first_page - 1 :][: limits.pages]
    bookmarks = _bookmarks(pdf) if limits.first_page else []
    scanned: list[int] = []
    garbled: list[int] = []
    broken: list[int] = []

    def pages() -> Iterator[Part]:
        for number in numbers:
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
            passed = bisect_right(bookmarks, number, key=itemgetter(0))
            yield Part(f"page {number}", text, number, bookmarks[passed - 1][1] if passed else ())

    document = collect("pdf", pages(), limits)
    has_no_text = all(part.number in scanned for part in document.parts)
    if len(numbers) < len(pdf):
        document = replace(document, page_count=len(pdf), parts=() if has_no_text else document.parts)
    elif has_no_text:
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


def _bookmarks(pdf: pypdfium2.PdfDocument) -> list[tuple[int, tuple[str, ...]]]:
    """In order of their pages, each with the titles that lead to it."""
    found = []
    titles: tuple[str, ...] = ()
    # The text is worth having without them.
    with suppress(pypdfium2.PdfiumError, UnicodeError):
        for bookmark in pdf.get_toc(max_depth=3):
            titles = (*titles[: bookmark.level], plain(bookmark.get_title()[:_LONGEST_BOOKMARK]))
            if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
                found.append((index + 1, titles))
    return sorted(found, key=itemgetter(0))


def _opened(file: IO[bytes]) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(file)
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
