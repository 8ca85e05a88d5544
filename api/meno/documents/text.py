"""Source code and other text, in any usual encoding."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import chardetng_py  # type: ignore[import-untyped]
from charset_normalizer import CharsetMatch, from_bytes

from meno.core.languages import LABELS, normalise_language
from meno.documents import markdown, notebooks
from meno.documents.collecting import collect, plain, warned
from meno.documents.records import Document, Limits, Part, UnreadableError

# Without "ascii" among them the library tries every candidate, and does not stop at the first that fits.
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# The detector gives the web's names, which stand for what Windows saves in. To Python they mean less.
_CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}
_ASCII = bytes(range(128))
# With fewer different bytes outside ASCII, such as a lone "£", the detector is told to expect Western text.
_TELLING_BYTES = 3
_SAMPLE_BYTES = 32 * 1024
# In UTF-8 and the code pages, no such byte continues a character.
_BOUNDARY = re.compile(rb"[\x00-\x2f]")
# The library's own bound on how unlike writing a reading may be.
_MOST_CHAOS = 0.2
# One random byte in ten is one of these, and every other byte of UTF-16 that is read as UTF-8.
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_MOST_CONTROLS = 0.03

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


def read(name: str, content: bytes, limits: Limits) -> Document:
    if notebook := notebooks.parse(content):
        return notebooks.read(notebook, limits)
    extension = PurePosixPath(name).suffix[1:].lower()
    if extension in ("md", "markdown"):
        match = _decoded(content)
        # With room to spare for the blank lines between sections, which are not counted.
        text = markdown.without_embedded_files(plain(str(match)))[: 2 * limits.characters]
        document = collect("markdown", markdown.sections(text), limits)
    else:
        match = _decoded(_start(content, limits.characters))
        language = _EXTENSIONS.get(extension, normalise_language(extension))
        document = collect("text", [Part("", str(match))], limits)
        document = replace(document, language=language if language in LABELS else None)
    if match.encoding in _UNICODE or document.text.isascii():
        return document
    return warned(
        document, f"Its encoding was taken for {match.encoding}. If letters look wrong, save it as UTF-8."
    )


def _start(content: bytes, characters: int) -> bytes:
    """Enough of a long file for that many characters."""
    boundary = _BOUNDARY.search(content, 4 * (characters + 2))
    if not boundary:
        return content
    end = boundary.start()
    # Zero bytes mean UTF-16 or UTF-32, whose units must stay whole.
    return content[: end - end % 4 if b"\0" in content[:_SAMPLE_BYTES] else end]


def _code_page(content: bytes) -> str:
    """By Firefox's detector, which needs only a few words. It knows neither UTF-16 nor binary data."""
    sample = _start(content, 100_000)
    is_telling = len(set(sample.translate(None, _ASCII))) >= _TELLING_BYTES
    name: str = chardetng_py.detect(sample, tld=None if is_telling else b"uk")
    return _CODECS.get(name, name)


def _decoded(content: bytes) -> CharsetMatch:
    readings = from_bytes(
        content,
        cp_isolation=[_code_page(content), *_UNICODE],
        # A "coding:" line often outlives the encoding that it names.
        preemptive_behaviour=False,
        # Otherwise valid UTF-8 is dropped for being full of symbols.
        threshold=float("inf"),
        steps=1,
        chunk_size=_SAMPLE_BYTES,
    )
    best = min(filter(_is_text, readings), key=_preference, default=None)
    if best is None:
        raise UnreadableError("unsupported", "This file holds binary data, not text.")
    return best


def _is_text(reading: CharsetMatch) -> bool:
    sample = str(reading)[:_SAMPLE_BYTES]
    few_controls = len(_CONTROL.findall(sample)) <= max(1, _MOST_CONTROLS * len(sample))
    return few_controls and (reading.encoding == "utf_8" or reading.bom or reading.chaos < _MOST_CHAOS)


def _preference(reading: CharsetMatch) -> tuple[bool, bool, float]:
    """Valid UTF-8, then the code page: almost any bytes are valid UTF-16."""
    return (
        "utf_8" not in reading.could_be_from_charset,
        reading.encoding in _UNICODE and not reading.bom,
        reading.chaos,
    )
