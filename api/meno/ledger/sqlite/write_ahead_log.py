"""Decides whether a write-ahead log belongs to the ledger file beside it.

SQLite replays any well-formed log that it finds. After a backup is untarred over a crashed directory,
that would corrupt the restored ledger or mix two states. So every commit stamps the first page with
the current run (`application_id`, 0 once closed) and a commit count (`user_version`), and a log is
kept only if its stamps continue the file's.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CLOSED = 0
_FILE_MAGIC = b"SQLite format 3\0"
_LOG_HEADER = struct.Struct(">8xI4x8s8x")
_FRAME_HEADER = struct.Struct(">I4x8s8x")
_STAMP = struct.Struct(">60xI4xI")


@dataclass(frozen=True)
class Stamp:
    commits: int
    run: int


def log_of(ledger: Path) -> Path:
    return ledger.with_name(ledger.name + "-wal")


def read_stamp(ledger: Path) -> Stamp | None:
    """The file's own stamp, or None if it is no database.

    Call it only while this process has no connection: closing a descriptor drops SQLite's locks.
    """
    with ledger.open("rb") as file:
        page = file.read(_STAMP.size)
    if len(page) < _STAMP.size or not page.startswith(_FILE_MAGIC):
        return None
    return Stamp(*_STAMP.unpack(page))


def _logged_stamps(log: Path) -> Iterator[Stamp]:
    with log.open("rb") as file:
        header = file.read(_LOG_HEADER.size)
        if len(header) < _LOG_HEADER.size:
            return
        page_size, log_salt = _LOG_HEADER.unpack(header)
        if not 512 <= page_size <= 65536:
            return
        frame_size = _FRAME_HEADER.size + page_size
        while len(frame := file.read(frame_size)) == frame_size:
            page_number, salt = _FRAME_HEADER.unpack_from(frame)
            if salt != log_salt:
                return
            if page_number == 1:
                yield Stamp(*_STAMP.unpack_from(frame, _FRAME_HEADER.size))


def log_is_foreign(ledger: Path) -> bool:
    log = log_of(ledger)
    stamps = list(_logged_stamps(log)) if log.exists() else []
    if not stamps:
        return False
    own = read_stamp(ledger)
    if own is None or own.run == CLOSED or stamps[0].run != own.run:
        return True
    return not stamps[0].commits - 1 <= own.commits <= stamps[-1].commits
