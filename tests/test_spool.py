import os
import random
import shutil
import tempfile
from types import SimpleNamespace

import pytest

from meno.core.errors import StorageError
from meno.runtime.spool import Room, Spool

MB = 1 << 20


@pytest.mark.parametrize("seed", range(5))
def test_bytes_come_out_as_they_went_in_through_memory_and_disk(seed):
    chance, sent, taken = random.Random(seed), bytearray(), bytearray()
    with Spool(Room(100 * MB)) as spool:
        for _ in range(60):
            size = chance.choice([1, 5000, 300_000, 2 * MB])
            if chance.random() < 0.35:
                spool.write(data := chance.randbytes(size))
                sent += data
            else:
                taken += spool.take(size)
        assert taken + spool.read() == sent


def test_a_reader_that_keeps_up_needs_no_room():
    with Spool(Room(2 * MB)) as spool:
        for _ in range(5):
            spool.write(bytes(2 * MB))
            assert len(spool.take(3 * MB)) == 2 * MB


def test_when_the_disk_is_full_the_one_that_held_most_for_longest_goes_unless_it_is_in_use():
    room = Room(7 * MB)
    with Spool(room) as in_use, Spool(room) as stalled, Spool(room) as newcomer:
        in_use.write(bytes(4 * MB))
        in_use.in_use = True
        stalled.write(bytes(4 * MB))
        newcomer.write(bytes(3 * MB))
        with pytest.raises(StorageError):
            stalled.take(1)
        with pytest.raises(StorageError):
            newcomer.write(bytes(3 * MB))
        assert len(in_use.read()) == 4 * MB


def test_short_messages_pass_when_memory_is_taken_and_the_disk_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    room = Room(100 * MB)
    *holders, large, short = (Spool(room) for _ in range(18))
    for holder in holders:
        holder.write(bytes(MB))
    with pytest.raises(StorageError):
        large.write(bytes(100_000))
    short.write(b"Why?")
    assert short.read() == b"Why?"
    holders[0].close()
    large.write(bytes(100_000))


def test_it_can_be_read_again_from_any_place():
    data = random.Random(0).randbytes(3 * MB)
    with Spool(Room()) as spool:
        spool.write(data)
        for place in (2 * MB, 0, MB - 5, 3 * MB - 5, 4 * MB):
            spool.seek(place)
            assert spool.read(10) == data[place : place + 10]
        assert spool.seek(0, os.SEEK_END) == spool.tell() == len(data)


def test_the_last_of_the_disk_is_left_for_the_ledger(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10_000 * MB, free=100 * MB))
    with Spool(Room()) as spool:
        spool.write(bytes(MB))
        with pytest.raises(StorageError, match="nearly full"):
            spool.write(b"!")
