"""What it takes to open a stranger's zip in the server's own process."""

import io
import zipfile
import zlib

MARKS = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
# `zipfile` unpacks the other methods with no bound on memory.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError, OSError)
# A zip's list of members, which `zipfile` reads at once, and holds in ten times the memory.
MAX_LISTING_BYTES = 4 << 20


class ZipLimitError(Exception):
    """About the whole upload, not one member. Its message follows the words "This file"."""


class SmallReads(io.BufferedRandom):
    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_LISTING_BYTES:
            raise ZipLimitError(f"is a zip whose list of files is over {MAX_LISTING_BYTES >> 20} MiB")
        return super().read(size)
