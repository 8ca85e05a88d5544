import random
import shutil
import tempfile
from types import SimpleNamespace

import pytest
from werkzeug.exceptions import ServiceUnavailable

from meno.core.errors import StorageError
from meno.web.front.spool import Room, Spool

MB = 1 << 20


@pytest.mark.parametrize("seed", range(5))
def test_bytes_come_out_as_they_went_in_through_memory_and_disk(seed):
    chance, sent, taken = random.Random(seed), bytearray(), bytearray()
    with Spool(Room(100 * MB)) as spool:
        for _ in range(60):
            size = chance.choice([1, 5000, 300_000, 2 * MB])
            if chance.random() < 0.35:
                spool.put(data := chance.randbytes(size))
                sent += data
            else:
                taken += spool.take(size)
        assert taken + spool.read() == sent


def test_a_reader_that_keeps_up_needs_no_room():
    with Spool(Room(2 * MB)) as spool:
        for _ in range(5):
            spool.put(bytes(2 * MB))
            assert len(spool.read()) == 2 * MB


def test_when_the_disk_is_full_the_one_that_held_most_for_longest_goes_unless_it_is_in_use():
    room = Room(7 * MB)
    with Spool(room) as in_use, Spool(room) as stalled, Spool(room) as newcomer:
        in_use.put(bytes(4 * MB))
        in_use.in_use = True
        stalled.put(bytes(4 * MB))
        newcomer.put(bytes(3 * MB))
        with pytest.raises(ServiceUnavailable):
            stalled.take(1)
        with pytest.raises(ServiceUnavailable):
            newcomer.put(bytes(3 * MB))
        assert len(in_use.read()) == 4 * MB


def test_short_messages_pass_when_memory_is_taken_and_the_disk_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    room = Room(100 * MB)
    *holders, large, short = (Spool(room) for _ in range(18))
    for holder in holders:
        holder.put(bytes(MB))
    with pytest.raises(ServiceUnavailable):
        large.put(bytes(100_000))
    short.put(b"Why?")
    assert short.read() == b"Why?"
    holders[0].close()
    large.put(bytes(100_000))


def test_a_body_gives_its_room_back_with_its_last_byte():
    room = Room(3 * MB)
    with Spool(room) as imported, Spool(room) as next_one:
        imported.put(bytes(4 * MB))
        imported.in_use = True
        assert len(imported.take(MB) + imported.take(3 * MB)) == 4 * MB
        next_one.put(bytes(4 * MB))


def test_the_last_of_the_disk_takes_a_response_but_no_body(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10_000 * MB, free=200 * MB))
    room = Room(100 * MB)
    with Spool(room, is_body=True) as body, Spool(room) as response:
        response.put(bytes(2 * MB))
        body.put(bytes(MB))
        with pytest.raises(StorageError, match="nearly full"):
            body.put(b"!")


def test_unread_responses_leave_half_of_the_reserve_for_chats(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10_000 * MB, free=100 * MB))
    with Spool(Room(100 * MB)) as response:
        response.put(bytes(MB))
        with pytest.raises(StorageError, match="nearly full"):
            response.put(b"!")
