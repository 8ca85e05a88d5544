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
# The count of commits starts again from 0 here.
_COMMIT_COUNTS = 2**31
_BUFFER_BYTES = 1 << 18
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


def next_commit(commit: int) -> int:
    return (commit + 1) % _COMMIT_COUNTS


def is_later(commit: int, other: int) -> bool:
    return 0 < (commit - other) % _COMMIT_COUNTS < _COMMIT_COUNTS // 2


def _frames(log: Path) -> Iterator[tuple[int, Stamp | None]]:
    """Each page in the log, and the first page with its stamp."""
    if not log.exists():
        return
    with log.open("rb", buffering=_BUFFER_BYTES) as file:
        header = file.read(_LOG_HEADER.size)
        if len(header) < _LOG_HEADER.size:
            return
        page_size, log_salt = _LOG_HEADER.unpack(header)
        if not 512 <= page_size <= 65536:
            return
        frame_size = _FRAME_HEADER.size + page_size
        while len(frame := file.read(frame_size)) == frame_size:
            number, salt = _FRAME_HEADER.unpack_from(frame)
            if salt != log_salt:
                return
            yield number, Stamp(*_STAMP.unpack_from(frame, _FRAME_HEADER.size)) if number == 1 else None


def logged_pages(log: Path) -> tuple[set[int], set[int]]:
    """The pages that the log changes, and the commits that it holds."""
    pages, commits = set(), set()
    for number, stamp in _frames(log):
        pages.add(number)
        if stamp:
            commits.add(stamp.commits)
    return pages, commits


def log_is_foreign(ledger: Path) -> bool:
    stamps = [stamp for _, stamp in _frames(log_of(ledger)) if stamp]
    if not stamps:
        return False
    own = read_stamp(ledger)
    if own is None or own.run == CLOSED or stamps[0].run != own.run:
        return True
    return not stamps[0].commits - 1 <= own.commits <= stamps[-1].commits
