import signal
import time

import psycopg
import pytest

from meno.core.errors import StorageError
from meno.ledger.postgres.connection import connect
from meno.ledger.postgres.peers import PostgresPeers
from tests.support.server import eventually


@pytest.fixture
def pair(postgres):
    url = postgres.new_database()
    both = PostgresPeers(url), PostgresPeers(url)
    yield both
    for peers in both:
        peers.close()


def test_a_name_has_one_holder_until_it_lets_go_or_ends(pair):
    one, other = pair
    assert one.take("job") and one.take("job")
    assert not other.take("job") and other.held_elsewhere("job") and not one.held_elsewhere("job")
    one.release("job")
    assert other.take("job")
    other.close()
    assert eventually(lambda: one.take("job"))


@pytest.mark.parametrize(("first", "second"), [(False, False), (True, False), (False, True)])
def test_a_process_that_has_to_be_alone_has_no_company(pair, first, second):
    assert pair[0].attend(alone=first) and not pair[0].others_attend()
    assert pair[1].attend(alone=second) == pair[0].others_attend() == (not first and not second)


def test_a_message_is_heard_once_even_while_the_connection_does_other_work(pair):
    one, other = pair
    other.attend(alone=False)
    one.tell("stop")
    other.take("job")
    assert eventually(other.heard) == ["stop"]
    assert other.heard() == []


def test_what_was_held_is_lost_with_the_connection_and_attendance_comes_back(postgres, pair):
    one, other = pair
    one.attend(alone=False)
    one.take("job")
    postgres.kill()
    postgres.start()
    assert other.take("job")
    with pytest.raises(StorageError):
        one.take("job")
    one._paused_until = 0
    assert not one.take("job") and other.others_attend()


def test_a_process_keeps_what_it_holds_while_idle_and_loses_it_when_frozen(pair, monkeypatch):
    monkeypatch.setattr("meno.ledger.postgres.peers._SILENCE_SECONDS", 1)
    monkeypatch.setattr("meno.ledger.postgres.peers._BEAT_SECONDS", 0.05)
    one, other = pair
    one.attend(alone=False)
    assert one.take("job")
    time.sleep(1.2)
    assert not other.take("job")
    with one._lock:
        # What it is told meanwhile is no sign of life.
        assert eventually(lambda: other.tell("stop") or other.take("job"))


def test_a_server_that_hangs_is_given_up_on(postgres):
    connection = connect(postgres.new_database(), patience=1)
    postgres.signal(signal.SIGSTOP)
    try:
        with pytest.raises(psycopg.OperationalError, match="no answer within 1 s"):
            connection.execute("SELECT 1")
    finally:
        postgres.signal(signal.SIGCONT)
    assert connection.closed
