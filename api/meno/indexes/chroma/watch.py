"""Watches Chroma's files while they are open: notices changes from outside, and prepares the seal.

Every call but the last looks at a few files, however many partitions there are.
"""

import time
from collections import deque
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from meno.indexes.chroma.checksums import Checksum, checksum_of, write_seal
from meno.indexes.chroma.files import ChromaFiles, fingerprint_of
from meno.indexes.protocol import IndexDamagedError

# With a round a second, the 140 segments of a 2 GB ledger are all seen in 20 s.
_SEGMENTS_A_ROUND = 8
# A segment that is being refilled changes again sooner than this, and is read only once it is full.
_SETTLED_SECONDS = 5
# A stop has six seconds for the index and the ledger together. From the page cache, this reads gigabytes.
_SEALING_SECONDS = 2


class Watch:
    """An *entry* is the database or a segment's folder."""

    def __init__(self, files: ChromaFiles, checksums: Mapping[Path, Checksum]) -> None:
        self._files = files
        self._seen = {entry: fingerprint_of(entry) for entry in (files.database, *files.segments())}
        self._to_visit: deque[Path] = deque()
        self._checksums = dict(checksums)
        # When each segment whose checksums are out of date was last changed, the earliest first.
        self._changed_at: dict[Path, float] = {}

    def has_changed(self, entry: Path) -> bool:
        return fingerprint_of(entry) != self._seen.get(entry, {})

    def require_unchanged(self, *entries: Path) -> None:
        if any(map(self.has_changed, entries)):
            raise IndexDamagedError("Chroma's files were changed from outside")

    def accept(self, entry: Path) -> None:
        """Whatever has just happened to it was Chroma's or Meno's doing."""
        before, now = self._seen.pop(entry, {}), fingerprint_of(entry)
        if now:
            self._seen[entry] = now
        if entry != self._files.database and now != before:
            for path, _ in before.items() - now.items():
                self._checksums.pop(path, None)
            self._changed_at.pop(entry, None)
            self._changed_at[entry] = time.monotonic()

    def _update_checksums(self, segment: Path) -> None:
        for path in self._seen.get(segment, {}).keys() - self._checksums.keys():
            self._checksums[path] = checksum_of(path)
        self.require_unchanged(segment)
        del self._changed_at[segment]

    def make_a_round(self) -> None:
        """Look at the next few entries, and take one changed segment's checksums, so that a stop need not."""
        if not self._to_visit:
            self._to_visit.extend(self._seen)
        count = min(_SEGMENTS_A_ROUND, len(self._to_visit))
        self.require_unchanged(*(self._to_visit.popleft() for _ in range(count)))
        for segment, changed_at in list(islice(self._changed_at.items(), 1)):
            if time.monotonic() - changed_at >= _SETTLED_SECONDS:
                self._update_checksums(segment)

    def seal(self) -> None:
        """Chroma must be closed.

        On a slow disk, the end of a large database goes unread. Its first block counts the commits, so it
        still tells this copy from any other, and SQLite reports damage where the segments' code would crash.
        """
        deadline, database = time.monotonic() + _SEALING_SECONDS, self._files.database
        self.require_unchanged(*self._seen)
        for segment in list(self._changed_at):
            self._update_checksums(segment)
        write_seal(self._files.seal_path, self._checksums | {database: checksum_of(database, deadline)})
