"""Reads a material's file. A long PDF is read in slices, so that learners' attachments get in between."""

import os
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from meno.courses.materials.unpacking import MOST_UPLOAD_BYTES
from meno.documents import BusyError, Document, Limits, UnreadableError, read_file
from meno.documents.kinds import START_BYTES, recognise

MOST_PAGES = 5000
MOST_CHARACTERS = 12_000_000
# About a second of reading.
_SLICE_PAGES = 100
_MOST_WARNINGS = 6
# Each step ends within the minute for which a proxy waits by default.
_LIMITS = Limits(
    file_bytes=MOST_UPLOAD_BYTES,
    characters=MOST_CHARACTERS,
    pages=MOST_PAGES,
    seconds=28,
    wait_seconds=8,
    private_notes=False,
)
_TRIES = 15
_NO_TEXT = "This file has only pictures of text, or fonts that cannot be read. Run it through OCR first."

Step = TypeVar("Step")


def _patiently(name: str, descriptor: int, limits: Limits, so_far: Step) -> Generator[Step, None, Document]:
    for _ in range(_TRIES):
        yield so_far
        try:
            found = read_file(name, descriptor, limits)
        except BusyError:
            continue
        except UnreadableError as error:
            raise (UnreadableError("scan", _NO_TEXT) if error.reason == "scan" else error) from None
        if not isinstance(found, Document):
            raise UnreadableError("unsupported", "This is a picture. Only text can be searched.")
        return found
    raise BusyError


def read_material(
    name: str, descriptor: int, step: Callable[[int, int], Step]
) -> Generator[Step, None, Document]:
    """Yields the `step` of the pages that are read, and of all.

    Raises `UnreadableError`, also for a file that is too long: half a book would pass for the whole.
    """
    # Notes that have only a title, such as "Week 3. Loops", are Markdown.
    if not PurePosixPath(name).suffix[1:].isalnum() or PurePosixPath(name).suffix[1:].isdigit():
        name += ".md"
    is_pdf = recognise(os.pread(descriptor, START_BYTES, 0)) == "pdf"
    limits = replace(_LIMITS, first_page=1, pages=_SLICE_PAGES) if is_pdf else _LIMITS
    whole = yield from _patiently(name, descriptor, limits, step(0, 0))
    total = whole.page_count or 0
    for done in range(_SLICE_PAGES, total, _SLICE_PAGES):
        room = MOST_CHARACTERS - sum(len(part.text) for part in whole.parts)
        if whole.cut or total > MOST_PAGES:
            break
        rest = replace(limits, first_page=done + 1, characters=room)
        more = yield from _patiently(name, descriptor, rest, step(done, total))
        whole = replace(more, parts=whole.parts + more.parts, warnings=whole.warnings + more.warnings)
    if whole.cut or total > MOST_PAGES:
        most = f"{MOST_PAGES:,} pages or {MOST_CHARACTERS:,} characters"
        raise UnreadableError("too_large", f"This file has more than {most}. Split it.")
    if not whole.parts:
        raise UnreadableError("scan", _NO_TEXT)
    warnings = tuple(dict.fromkeys(whole.warnings))
    others = ("Later pages have faults too.",) if warnings[_MOST_WARNINGS:] else ()
    return replace(whole, warnings=warnings[:_MOST_WARNINGS] + others)
