"""Source code and other text, in any usual encoding."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO

import chardet

from meno.core.languages import LABELS, normalise_language
from meno.documents import markdown, notebooks
from meno.documents.collecting import collect, plain, warned
from meno.documents.records import Document, Limits, Part, UnreadableError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Windows saves in around the world, and three older favourites.
_CODE_PAGES = (
    *(f"cp{number}" for number in (*range(1250, 1258), 866, 874, 932, 949)),
    *("gb18030", "big5", "euc_jp", "koi8-r"),
)

# Extensions that are not a language's name.
_EXTENSIONS = {
    "h": "c",
    "cc": "cpp",
    "hpp": "cpp",
    "pyw": "python",
    "jsx": "javascript",
    "mjs": "javascript",
    "tsx": "typescript",
    "htm": "html",
    "hs": "haskell",
    "ps1": "powershell",
}


def read(name: str, file: IO[bytes], limits: Limits) -> Document:
    content = file.read()
    if notebook := notebooks.parse(content):
        return notebooks.read(notebook, limits)
    # A terminal's colours would make a log look binary.
    sample = content.replace(b"\x1b[", b"  ")
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )
    if (encoding := found["encoding"]) is None:
        raise UnreadableError("unsupported", "This file holds binary data, not text.")
    text = content.decode(encoding, errors="replace")
    extension = PurePosixPath(name).suffix[1:].lower()
    if extension in ("md", "markdown", "mdx", "qmd", "rmd"):
        # With room to spare for the blank lines between sections, which are not counted.
        text = markdown.without_embedded_files(plain(text))[: 2 * limits.characters]
        document = collect("markdown", markdown.sections(text), limits)
    else:
        language = _EXTENSIONS.get(extension, normalise_language(extension))
        document = collect("text", [Part("", text)], limits)
        document = replace(document, language=language if language in LABELS else None)
    if encoding in _UNICODE or document.text.isascii():
        return document
    return warned(
        document, f"Its encoding was taken for {encoding}. If letters look wrong, save it as UTF-8."
    )
