"""The CSV file from which an operator hands out the new accounts."""

import os
from pathlib import Path

from meno.core.errors import SetupError
from meno.core.spreadsheets import csv_row

# The byte order mark tells Excel the encoding.
_HEADER = "\ufeffsource_user,name,password,recovery_code\r\n".encode()


def _append(path: Path, row: bytes) -> None:
    with os.fdopen(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b") as file:
        start = file.read(len(_HEADER))
        if start not in (b"", _HEADER):
            raise SetupError(f"--passwords: {path} already holds something else. Name a new file.")
        os.fchmod(file.fileno(), 0o600)
        file.write(row if start else _HEADER + row)
        file.flush()
        os.fsync(file.fileno())


def add_row(path: Path, *cells: str) -> None:
    """Durable when it returns. Rows of earlier runs stay."""
    try:
        _append(path, csv_row(cells).encode())
    except OSError as error:
        raise SetupError(f"--passwords: cannot write {path}: {error.strerror}.") from None
