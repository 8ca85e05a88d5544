"""Clears from a segment's files what Chroma would leave there. No call to Chroma may be under way.

Chroma reads these files only when it loads a collection. Afterwards it flushes whole slots from memory,
so a slot that is cleared here must be cleared again after each flush.
"""

import os
import pickle
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from meno.indexes.protocol import IndexDamagedError

_SLOTS_FILE = "data_level0.bin"
_HEADER = struct.Struct("<20xQQQQ")
_LENGTH_BYTES = 4
# A slot begins with its number of links, in two bytes, and then its flags.
_FLAGS_AT, _DELETED_FLAG = 2, 1
# About 1.7 MB of MiniLM's vectors.
_SLOTS_AT_ONCE = 1000


class _Layout(NamedTuple):
    """From header.bin. A slot holds a vector's links to its neighbours, the vector, and its label."""

    slots: int
    slot_bytes: int
    label_at: int
    vector_at: int


class _PlainData(pickle.Unpickler):
    """A restored directory may be anyone's, so its pickles get to run no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise IndexDamagedError(f"Chroma's list of ids names {module}.{name}")


def _layout_of(segment: Path) -> _Layout | None:
    """None until Chroma has written the segment."""
    with suppress(FileNotFoundError, struct.error):
        return _Layout(*_HEADER.unpack_from((segment / "header.bin").read_bytes()))
    return None


def _labels_of(segment: Path, ids: Collection[str]) -> list[int]:
    """Of those that the last flush wrote."""
    with suppress(FileNotFoundError), (segment / "index_metadata.pickle").open("rb") as file:
        labels = _PlainData(file).load()["id_to_label"]
        return [labels[one] for one in ids if one in labels]
    return []


def blank_unused(segment: Path) -> None:
    """Chroma fills a new segment's free slots with uncleared memory, which may hold anyone's words."""
    if layout := _layout_of(segment):
        for name, size in ((_SLOTS_FILE, layout.slot_bytes), ("length.bin", _LENGTH_BYTES)):
            with (segment / name).open("r+b") as file:
                file.seek(used := layout.slots * size)
                if (rest := file.read()).strip(b"\0"):
                    file.seek(used)
                    file.write(bytes(len(rest)))


def blank_deleted(segment: Path, unflushed: Collection[str]) -> int:
    """Zero the vectors that are marked as deleted, and those whose deletion is `unflushed`.

    Returns how many bytes it read.
    """
    if (layout := _layout_of(segment)) is None:
        return 0
    labels = _labels_of(segment, unflushed) if unflushed else []
    zeros = bytes(layout.label_at - layout.vector_at)
    with (segment / _SLOTS_FILE).open("r+b") as file:
        for first in range(0, layout.slots, _SLOTS_AT_ONCE):
            read = file.read(min(_SLOTS_AT_ONCE, layout.slots - first) * layout.slot_bytes)
            slots = np.frombuffer(read, np.uint8).reshape(-1, layout.slot_bytes)
            held = slots[:, layout.label_at :].copy().view("<u8")[:, 0]
            deleted = np.flatnonzero((slots[:, _FLAGS_AT] & _DELETED_FLAG) | np.isin(held, labels))
            for slot in deleted[slots[deleted, layout.vector_at : layout.label_at].any(axis=1)].tolist():
                os.pwrite(file.fileno(), zeros, (first + slot) * layout.slot_bytes + layout.vector_at)
    return layout.slots * layout.slot_bytes
