"""A Jupyter notebook's cells and what they printed, in formats 3 and 4."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from html.parser import HTMLParser
from typing import Any

from meno.core.fences import fenced
from meno.core.languages import LABELS, normalise_language
from meno.documents.collecting import collect, pictures_left_out, plain, warned
from meno.documents.markdown import without_embedded_files
from meno.documents.records import Document, Limits, Part, damaged

Json = dict[str, Any]

_START = re.compile(rb'\W*\{\s*"(cells|metadata|nbformat|nbformat_minor|worksheets)"')
_OWN_KEY = re.compile(r'"(cell_type|nbformat)"\s*:')
# A cell's output keeps its start, and its end, where an error is.
_OUTPUT_CHARACTERS = 4000
_PICTURE = "(a picture, left out)"
_PICTURE_KEYS = ("image/", "png", "jpeg", "svg", "application/vnd.plotly", "application/vnd.vega")
_TEXT_KEYS = ("text/markdown", "text/latex", "latex")
# Such as "<IPython.core.display.HTML object>", which stands for a richer form of the output.
_STAND_IN = re.compile(r"<[\w.]+ (object|at 0x\w+)>\s*")


def parse(content: bytes) -> Json | None:
    """None for any other file. A broken notebook is refused, or its pictures would be read as text."""
    if not _START.match(content[:400].replace(b"\0", b"")):
        return None
    text = content.decode(json.detect_encoding(content), errors="replace")
    if not _OWN_KEY.search(text):
        return None
    try:
        notebook: Json = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise damaged("notebook") from None
    return notebook if "cells" in notebook or "worksheets" in notebook else None


def read(notebook: Json, limits: Limits) -> Document:
    cells = [cell for sheet in notebook.get("worksheets") or [notebook] for cell in sheet["cells"]]
    language = _language(notebook.get("metadata") or {}, cells)
    parts = (Part(f"cell {n}", _cell(cell, language or ""), n) for n, cell in enumerate(cells, 1))
    document = replace(collect("notebook", parts, limits), language=language)
    return warned(document, pictures_left_out(document.text.count(_PICTURE)))


def _language(metadata: Json, cells: list[Json]) -> str | None:
    kernel = metadata.get("kernelspec") or {}
    names = (
        (metadata.get("language_info") or {}).get("name"),
        kernel.get("language"),
        *(cell.get("language") for cell in cells),
    )
    # A kernel's name is often an environment's, so it counts only if it is a known language.
    by_kernel = normalise_language(str(kernel.get("name")))
    language = next((normalise_language(str(name)) for name in names if name), None)
    if language and re.fullmatch(r"[\w#+-]{1,30}", language, re.ASCII):
        return language
    return by_kernel if by_kernel in LABELS else None


def _joined(lines: str | list[str] | None) -> str:
    return "".join(lines or "")


def _cell(cell: Json, language: str) -> str:
    source = plain(without_embedded_files(_joined(cell.get("source", cell.get("input"))))).rstrip()
    if cell.get("cell_type") == "heading":
        return f"{'#' * min(6, cell.get('level', 1))} {source}"
    if cell.get("cell_type") != "code":
        return source
    blocks = [fenced(source, language)] if source else []
    if shown := _shortened(_as_shown("".join(_outputs(cell.get("outputs") or [])))):
        blocks.append(f"Output:\n{fenced(shown)}")
    return "\n".join(blocks)


def _outputs(outputs: list[Json]) -> Iterator[str]:
    ended = True
    for output in outputs:
        if output.get("output_type") == "stream":
            # One line may come in several pieces.
            text = _joined(output.get("text"))
            yield text
            ended = text.endswith("\n")
        else:
            text = _error(output) if "ename" in output else _display(output.get("data", output))
            yield ("" if ended else "\n") + text.rstrip() + "\n"
            ended = True


def _error(output: Json) -> str:
    traceback = plain("\n".join(output.get("traceback") or []))
    # Python's traceback ends with the error. Other kernels' may not name it.
    message = plain(str(output.get("evalue", "")))
    if traceback and message in traceback:
        return traceback
    return f"{traceback}\n{output['ename']}: {message}".lstrip()


def _display(forms: Json) -> str:
    """The plainest of an output's forms that says something."""
    if any(key.startswith(_PICTURE_KEYS) for key in forms):
        return _PICTURE
    text = _joined(forms.get("text/plain", forms.get("text")))
    if text and not _STAND_IN.fullmatch(text):
        return text
    if key := next((key for key in _TEXT_KEYS if key in forms), None):
        return _joined(forms[key])
    if "application/json" in forms:
        return json.dumps(forms["application/json"], ensure_ascii=False)
    page = _PageText()
    page.feed(_joined(forms.get("text/html", forms.get("html"))))
    page.close()
    return "\n".join(filter(None, map(str.strip, "".join(page.pieces).split("\n")))) or text


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("p", "div", "br", "tr", "li", "h1", "h2", "h3", "h4"):
            self.pieces.append("\n")
        elif tag in ("td", "th"):
            self.pieces.append("\t")
        elif tag == "img":
            self.pieces.append(_PICTURE)

    def handle_data(self, data: str) -> None:
        # That is set inside a script or a style.
        if not self.cdata_elem:
            self.pieces.append(re.sub(r"\s+", " ", data))


def _as_shown(text: str) -> str:
    """A progress bar redraws its line after each carriage return, and only the last drawing is seen."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in without_embedded_files(text).split("\n"))
    return plain("\n".join(lines)).rstrip()


def _shortened(text: str) -> str:
    half = _OUTPUT_CHARACTERS // 2
    left_out = len(text) - 2 * half
    return f"{text[:half]}\n… {left_out:,} characters left out …\n{text[-half:]}" if left_out > 0 else text
