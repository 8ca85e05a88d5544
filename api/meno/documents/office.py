"""Opens what Office saves: a zip of XML files, or the older container, which is only told apart."""

from io import BytesIO
from typing import IO
from zipfile import ZipFile

from meno.documents.kinds import ARCHIVE
from meno.documents.records import Document, Limits, UnreadableError, damaged, megabytes

_SPREADSHEET = "This is a spreadsheet. Save the sheet as CSV, or paste the rows that matter."
_OLD = "This is an old {} file. Save it as {} or PDF."
_OTHER_SUITE = "This document's format cannot be read. Save it as DOCX, PPTX or PDF."
# The old container names its streams in UTF-16. A document may hold a spreadsheet, so that comes last.
_OLD_STREAMS = {
    "PowerPoint Document": _OLD.format("PowerPoint (.ppt)", "PPTX"),
    "WordDocument": _OLD.format("Word (.doc)", "DOCX"),
    "Workbook": _SPREADSHEET,
}


def read(_name: str, file: IO[bytes], limits: Limits) -> Document:
    if not (start := file.read(100)).startswith(b"PK"):
        raise _old_container(start + file.read())
    archive = ZipFile(file)
    names = set(archive.namelist())
    folders = {name.partition("/")[0] for name in names} if "[Content_Types].xml" in names else set()
    try:
        # Each library takes a tenth of a second to import, so only the one that is needed is.
        if "word" in folders:
            from meno.documents import word

            return word.read(_only_xml(archive, limits), limits)
        if "ppt" in folders:
            from meno.documents import slides

            return slides.read(_only_xml(archive, limits), limits)
    except SyntaxError as error:
        # lxml reports a lack of memory as a fault in the XML, with this code.
        if getattr(error, "code", None) == 2:
            raise MemoryError from None
        raise
    if "xl" in folders or b"opendocument.spreadsheet" in start:
        raise UnreadableError("unsupported", _SPREADSHEET)
    # The first file's name is at this offset. If it is one of Office's, the list of files has been harmed.
    if not folders and start.startswith((b"[Content_Types].xml", b"_rels/"), 30):
        raise damaged("document")
    other_suite = b"oasis.opendocument" in start or "Index/Document.iwa" in names
    raise UnreadableError("unsupported", _OTHER_SUITE if other_suite else ARCHIVE)


def _old_container(content: bytes) -> UnreadableError:
    # A DOCX or PPTX with a password is kept in one too.
    if "EncryptedPackage".encode("utf-16-le") in content:
        return UnreadableError(
            "password", "This document is locked with a password. Save a copy without one."
        )
    for stream, message in _OLD_STREAMS.items():
        if stream.encode("utf-16-le") in content:
            return UnreadableError("unsupported", message)
    if "Root Entry".encode("utf-16-le") in content:
        return UnreadableError("unsupported", _OTHER_SUITE)
    return damaged("document")


def _only_xml(archive: ZipFile, limits: Limits) -> BytesIO:
    """A copy with pictures, fonts and videos emptied, since the libraries load every file of the zip."""
    wanted = {entry for entry in archive.infolist() if entry.filename.lower().endswith((".xml", ".rels"))}
    if sum(entry.file_size for entry in wanted) > limits.unpacked_bytes:
        raise UnreadableError(
            "too_large",
            f"This document unpacks to more than the {megabytes(limits.unpacked_bytes)} that can be read.",
        )
    file = BytesIO()
    with ZipFile(file, "w") as copy:
        for entry in archive.infolist():
            with archive.open(entry) as packed:
                # No more than the size that it declares is unpacked, whatever it really holds.
                copy.writestr(entry.filename, packed.read(entry.file_size if entry in wanted else 0))
    return file
