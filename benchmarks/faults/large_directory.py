"""Builds a large data directory quickly: learners with filed conversations, and a full, sealed index.

Nothing is embedded. The text is Python's own documentation, and its vectors and keywords are made up.
"""

import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from sqlalchemy import Connection, delete, insert

from benchmarks.faults.stage import report
from meno.accounts.sessions import Sessions
from meno.core.fields import now
from meno.indexes.chroma.embedded import EmbeddedChroma
from meno.indexes.chroma.files import ChromaFiles
from meno.ledger import tables
from meno.ledger.queries import encodings, exchanges, partitions
from meno.ledger.records import TERM, Conversation, Encoding, Exchange, Problem, Vectors, new_id
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.search.embedding import OnnxEmbedder

FOLDER = "chroma_memory"
PROSE = " ".join(" ".join(topics.values()).split())
# With three vectors, such a reply makes an exchange of about 10 kB.
REPLY_CHARS = 2400

_LEARNERS_FILE = "learners.json"
_EXCHANGES_EACH, _TURNS_EACH, _VECTORS_EACH = 100, 5, 3
_DIMENSIONS = 384
# Like sentences, the vectors vary along far fewer directions than they have numbers.
_DIRECTIONS = 24
# In a running index, each collection has about 50 vectors that Chroma has yet to flush.
_UNFLUSHED_EXCHANGES = 16


@dataclass(frozen=True)
class Resident:
    """A learner of the directory, one of whose exchanges has a marker in its question and its answer."""

    token: str
    marked_id: str
    marker: str


def telltale(marker: str) -> Vectors:
    """The marked exchange's first vector. Its length is exactly one, so Chroma stores these very bytes."""
    signs = np.random.default_rng(list(marker.encode())).choice([-1, 1], 256)
    return np.pad(signs / 16, (0, _DIMENSIONS - 256)).astype("<f4")


class _Histories:
    def __init__(self, reply_chars: int) -> None:
        self._reply_chars = reply_chars
        self._chance, self._numbers = random.Random(0), np.random.default_rng(0)
        self._directions = self._numbers.standard_normal((_DIRECTIONS, _DIMENSIONS), np.float32)
        self._began = now() - timedelta(days=_EXCHANGES_EACH)

    def _prose(self, about: int) -> str:
        length = self._chance.randint(about // 2, 3 * about // 2)
        start = self._chance.randrange(len(PROSE) - length)
        return PROSE[start : start + length].strip()

    def _encodings(self) -> list[Encoding]:
        shape = _EXCHANGES_EACH, _VECTORS_EACH, _DIRECTIONS
        vectors = self._numbers.standard_normal(shape, np.float32) @ self._directions
        vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
        terms = np.ones((_EXCHANGES_EACH, 120), TERM)
        terms["hash"] = self._numbers.integers(1, 50, terms.shape).cumsum(axis=1)
        spans = np.array([(0, 0), (400, 800), (800, 1200)], np.int32)
        return [
            Encoding(OnnxEmbedder.model, *made)
            for made in zip(vectors, [spans] * len(terms), terms, strict=True)
        ]

    def _conversation(self, day: int, marker: str) -> list[Exchange]:
        ids, conversation = [new_id() for _ in range(_TURNS_EACH)], new_id()
        return [
            Exchange(
                id=id_,
                question=f"{'' if turn else marker} {self._prose(150)}?".strip(),
                answer=f"{self._prose(self._reply_chars)} {'' if turn else marker}".strip(),
                agent_type="normal",
                language="python",
                difficulty="beginner",
                created_at=self._began + timedelta(days=day, minutes=turn),
                conversation_id=conversation,
                request_id=new_id(),
                problem_id=ids[0] if turn else None,
            )
            for turn, id_ in enumerate(ids)
        ]

    def add(self, connection: Connection, learner: str, marker: str) -> str:
        """Returns the id of the exchange with the marker, which is in its title and its problem's too."""
        days = range(_EXCHANGES_EACH // _TURNS_EACH)
        talks = [self._conversation(day, marker if day == len(days) // 2 else "") for day in days]
        history = [exchange for talk in talks for exchange in talk]
        marked, made_up = len(days) // 2 * _TURNS_EACH, self._encodings()
        made_up[marked].vectors[0] = telltale(marker)
        exchanges.add(connection, learner, list(zip(history, made_up, strict=True)), grouped=True)
        connection.execute(delete(tables.unfiled))
        conversations, problems = [], []
        for first, *_, last in talks:
            title, times = first.question[:60], (first.created_at, last.created_at)
            made = Conversation(first.conversation_id, title, "normal", "python", "beginner", *times)
            conversations.append(vars(made) | {"learner_id": learner})
            summary = {"title": title, "task": first.question, "turns": _TURNS_EACH, "learner_id": learner}
            problems.append(vars(Problem.opened_by(first)) | summary)
        connection.execute(insert(tables.conversations), conversations)
        connection.execute(insert(tables.problems), problems)
        return history[marked].id


def _fill_ledger(ledger: SqliteLedger, megabytes: int, reply_chars: int) -> list[Resident]:
    histories, residents = _Histories(reply_chars), []
    while ledger.size() < megabytes * 1_000_000:
        session, marker = Sessions(ledger).new_guest(), f"x{len(residents):010x}"
        with ledger.write() as connection:
            residents.append(
                Resident(session.token, histories.add(connection, session.learner_id, marker), marker)
            )
        if len(residents) % 250 == 0:
            report("ledger so far", f"{ledger.size() / 1e6:.0f} MB")
    return residents


def _fill_index(ledger: SqliteLedger, index: EmbeddedChroma) -> None:
    """A partition at a time, which is quicker than a server's refill, since no search waits."""
    index.open()
    with ledger.read() as connection:
        for number in (numbers := partitions.numbers(connection)):
            keys = [row.key for row in encodings.rows_in(connection, number, OnnxEmbedder.model)]
            entries = encodings.indexable(connection, OnnxEmbedder.model, keys)
            index.upsert(number, entries[:-_UNFLUSHED_EXCHANGES])
            index.upsert(number, entries[-_UNFLUSHED_EXCHANGES:])
            if number % 10 == 0:
                report("index so far", f"{number} of {len(numbers)} partitions")


def built(home: Path, megabytes: int, reply_chars: int = REPLY_CHARS) -> list[Resident]:
    """Builds `FOLDER` in `home`, unless an earlier call has."""
    listed, directory = home / _LEARNERS_FILE, home / FOLDER
    if not listed.exists():
        assert not directory.exists(), f"{directory} is not a finished build. Remove it, or name another."
        directory.mkdir(parents=True)
        began = time.monotonic()
        with closing(SqliteLedger(directory, keep=home, disposable=True)) as ledger:
            residents = _fill_ledger(ledger, megabytes, reply_chars)
        report(
            "ledger built",
            f"{len(residents) * _EXCHANGES_EACH} exchanges in {time.monotonic() - began:.0f} s",
        )
        began = time.monotonic()
        with (
            closing(SqliteLedger(directory, keep=home, disposable=True)) as ledger,
            closing(EmbeddedChroma(directory, open_partitions=4)) as index,
        ):
            _fill_index(ledger, index)
        report("index built", f"{time.monotonic() - began:.0f} s")
        listed.write_text(json.dumps([asdict(resident) for resident in residents]))
    return [Resident(**one) for one in json.loads(listed.read_text())]


def copy_for_earlier_release(built_directory: Path, directory: Path) -> None:
    """Into a directory that the release has made and left empty, as far as its tables have the columns."""
    with closing(sqlite3.connect(directory / LEDGER_FILE, uri=True, isolation_level=None)) as ledger:
        ledger.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
        ledger.execute(
            "ATTACH ? AS built", [f"{(built_directory / LEDGER_FILE).resolve().as_uri()}?immutable=1"]
        )
        ledger.execute("DELETE FROM indexes")
        for table in ("partitions", "learners", "credentials", "conversations", "exchanges", "encodings"):
            columns = ", ".join(f'"{row[1]}"' for row in ledger.execute(f"PRAGMA main.table_info({table})"))
            ledger.execute(f"INSERT INTO main.{table} SELECT {columns} FROM built.{table}")
        # A changed count of commits makes it take a snapshot.
        ledger.execute("PRAGMA main.user_version=1000")
    files = ChromaFiles(built_directory)
    subprocess.run(["cp", "-r", *files.entries(), files.seal_path, directory], check=True)
