"""A file's text, as it arrives. Its beginning can be looked at first, to tell what format it has."""

import codecs
import io
import json
from collections import deque
from collections.abc import Iterable, Iterator

# Windows's `copy` ends a file with it.
_END_MARK = "\x1a"
# `json.detect_encoding` needs this many.
_TELLING_BYTES = 4


class NotTextError(Exception):
    """Not an `InvalidError`, so that it is not taken for a fault of the record that is being read."""


def _decoded(pieces: Iterator[bytes]) -> Iterator[str]:
    data, read = b"", 0
    while len(data) < _TELLING_BYTES and (more := next(pieces, b"")):
        data += more
    characters = codecs.getincrementaldecoder(json.detect_encoding(data))("surrogatepass")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    try:
        while data:
            read += len(data)
            yield decoder.decode(data)
            data = next(pieces, b"")
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        place = read - len(error.object) + error.start
        raise NotTextError(f"is not UTF-8 text (byte {place}); save it as UTF-8") from None


def _without_end_marks(chunks: Iterator[str]) -> Iterator[str]:
    held = ""
    for chunk in chunks:
        if kept := chunk.rstrip(_END_MARK):
            yield held + kept
            held = ""
        if len(kept) < len(chunk):
            held = _END_MARK


class FileText:
    """In UTF-8, -16 or -32, with or without a byte order mark. Every line ends with a line feed alone."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._unread = filter(None, pieces)
        self._seen: deque[bytes] = deque()

    def beginning(self, most_bytes: int, beyond: Exception) -> Iterator[str]:
        """What is taken of it stays in memory, so asking for more than `most_bytes` raises `beyond`."""

        def pieces() -> Iterator[bytes]:
            yield from self._seen
            size = sum(map(len, self._seen))
            while size <= most_bytes:
                if not (piece := next(self._unread, b"")):
                    return
                self._seen.append(piece)
                size += len(piece)
                yield piece
            raise beyond

        return _without_end_marks(_decoded(pieces()))

    def whole(self) -> Iterator[str]:
        """Once only."""

        def pieces() -> Iterator[bytes]:
            while self._seen:
                yield self._seen.popleft()
            yield from self._unread

        return _without_end_marks(_decoded(pieces()))
