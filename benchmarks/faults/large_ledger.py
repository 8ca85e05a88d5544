"""On a ledger of gigabytes, a server starts soon, writes little, keeps no write waiting, and keeps its promises."""

import random
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import fmean

from benchmarks.faults import hurrying, large_directory, live_tar
from benchmarks.faults.large_directory import FOLDER, PROSE, REPLY_CHARS, Resident, telltale
from benchmarks.faults.live_tar import Taken
from benchmarks.faults.load import Acknowledged, Writer, writing
from benchmarks.faults.metering import (
    Written,
    drop_from_cache,
    files_holding,
    probing,
    seconds_for,
    written_by,
)
from benchmarks.faults.questions import marked_reply, seed
from benchmarks.faults.stage import Stage, report, settled
from meno.core.fields import now
from meno.indexes.chroma.files import ChromaFiles
from meno.ledger.queries import facts
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.search.embedding import OnnxEmbedder
from tests.support.learner import Learner
from tests.support.server import Server, eventually

_ALLOWED_MEGABYTES_A_MINUTE = 10
_ALLOWED_WAIT_SECONDS = 1
_ALLOWED_START_SECONDS = 10
_ALLOWED_ERASURE_SECONDS = 300
_CHATS_A_MINUTE = 6
_LONGEST_PASS_SECONDS = 1800
# When the backup, and the rest of the daily pass, were last done.
_DAILY_FACTS = (facts.BACKUP_SCHEDULED, "daily_pass_at")


@dataclass(frozen=True)
class _Form:
    minutes: int
    seconds_a_minute: float
    learners: int
    reply_chars: int


_FULL = _Form(minutes=2, seconds_a_minute=60, learners=6, reply_chars=REPLY_CHARS)
_BASELINE = _Form(minutes=1, seconds_a_minute=60, learners=6, reply_chars=REPLY_CHARS)
_SHORT = _Form(minutes=1, seconds_a_minute=2.5, learners=1, reply_chars=300)
# Few exchanges, so that the index is built in a second, but more bytes than a minute may write.
_SHORT_MEGABYTES, _SHORT_STORED_CHARS = 12, 60_000


@dataclass(frozen=True)
class _Class:
    """The learners who chat, from all over the ledger."""

    writers: list[Writer]
    # What each was given before the server was measured.
    past: dict[str, str]


@dataclass(frozen=True)
class _Figures:
    start_seconds: float
    minutes: list[Written]
    longest_wait: float

    @property
    def megabytes_a_minute(self) -> float:
        """The mean, since Chroma writes many chats' vectors in one flush."""
        return fmean(minute.passed for minute in self.minutes)


def _reply(chars: int, chance: random.Random, request: object) -> str:
    start = chance.randrange(len(PROSE) - chars)
    return f"{marked_reply(request)} {PROSE[start : start + chars]}"


def _spread(residents: Sequence[Resident], count: int) -> Sequence[Resident]:
    assert len(residents) >= count, "the ledger is too small to have enough learners"
    return residents[:: len(residents) // count][:count]


def _prepare(server: Server, residents: Sequence[Resident]) -> _Class:
    """A first run, which takes the copy over, and leaves it as a clean stop does."""
    began = time.monotonic()
    server.launch()
    eventually(server.answers, _LONGEST_PASS_SECONDS)
    report("start on a copy", f"{time.monotonic() - began:.0f} s")
    writers = []
    for number, resident in enumerate(residents):
        # Each has questions of their own, so that a deleted word is nobody else's.
        writers.append(writer := Writer(Learner(server.url, resident.token), pause=0.5, first=number * 10**6))
        # Unlike the rest, these are embedded, so that chats recall them.
        past = seed(writer.learner, 10)
        marked = writer.learner.get(f"/api/memories/{resident.marked_id}")
        writer.acknowledged.append(Acknowledged(marked["id"], marked["question"], 0, marked["answer"]))
    eventually(lambda: settled(server), _LONGEST_PASS_SECONDS)
    # An earlier release takes longer than `stop` waits.
    server.process.terminate()
    server.process.wait(_LONGEST_PASS_SECONDS)
    return _Class(writers, past)


def _one_minute(form: _Form, writers: Sequence[Writer], number: int) -> list[float]:
    """Returns how long its requests took. Its deletion is of an old exchange, or of a new one, in turn."""
    began, taken = time.monotonic(), []
    for chat, writer in enumerate([*writers] * (_CHATS_A_MINUTE // len(writers)), 1):
        taken.append(seconds_for(writer.attempt))
        if chat == 1:
            owner = writers[number % len(writers)]
            taken.append(seconds_for(partial(owner.change, owner.acknowledged[number % 2], "deleted")))
        time.sleep(max(0, began + form.seconds_a_minute * chat / _CHATS_A_MINUTE - time.monotonic()))
    return taken


def _measure(server: Server, writers: Sequence[Writer], form: _Form) -> _Figures:
    drop_from_cache(server.data_dir)
    start_seconds = seconds_for(server.start)
    report("clean start", f"{start_seconds:.1f} s, with {written_by(server).passed:.1f} MB written")
    minutes, taken = [], []
    # Deleting what is not there waits for the ledger like any write, and adds no byte to the count.
    with probing(partial(writers[0].learner.delete, "/api/memories/none", 404)) as waits:
        for number in range(form.minutes):
            before, began = written_by(server), time.monotonic()
            taken += _one_minute(form, writers, number)
            # Writes that wait make a minute's load take longer.
            minutes.append(
                written_by(server).since(before, (time.monotonic() - began) / form.seconds_a_minute)
            )
            report(f"minute {number + 1}", minutes[-1])
    assert not any(writer.interrupted for writer in writers)
    report("longest wait of a write", f"{max(waits):.2f} s of {len(waits)}")
    report("longest chat or deletion", f"{max(taken):.2f} s")
    return _Figures(start_seconds, minutes, max(waits))


def _require_erased(directory: Path, writers: Sequence[Writer], vectors: set[bytes]) -> None:
    deleted = [one for writer in writers for one in writer.acknowledged if one.deleted_at < time.monotonic()]
    needles = vectors | {marker.encode() for one in deleted for marker in one.removed_markers}
    first = min(one.deleted_at for one in deleted)
    while True:
        began, found = time.monotonic(), files_holding(directory, needles)
        age = time.monotonic() - first
        assert age < _ALLOWED_ERASURE_SECONDS, f"deleted words or vectors outstayed the promise: {found}"
        if not found:
            break
        time.sleep(0.2 + time.monotonic() - began)
    report("deleted words and vectors", f"in no file, by a search that ended {age:.0f} s after the first")


def _restore_live_tar(server: Server, home: Path, stall_at: float | None) -> tuple[Path, Taken]:
    """Straight into another tar, since compressing gigabytes would take minutes and test only gzip."""
    home.mkdir()
    with subprocess.Popen(["tar", "-xf", "-"], cwd=home, stdin=subprocess.PIPE) as untar:
        taken = live_tar.take(server.data_dir, untar.stdin, stall_at)
    assert untar.returncode == 0
    return home, taken


def _check_live_tar(stage: Stage, group: _Class, home: Path, taken: Taken) -> None:
    began = time.monotonic()
    with live_tar.opened(stage, home / FOLDER, OnnxEmbedder("int8")) as service:
        opened_in = time.monotonic() - began
        torn = live_tar.check(service, group.writers, group.past, taken)
    # A stall does not always tear a small ledger, so the short form leaves recovery to `tars`, which takes several.
    assert torn or stage.short, "the tar was not torn, so recovery went untested"
    report(
        f"a {'torn' if torn else 'whole'} live tar",
        f"opened in {opened_in:.0f} s, with nothing missing and nothing undeleted",
    )


def _daily_pass(server: Server, writer: Writer, exchange_id: str) -> float:
    """The longest wait of a write meanwhile."""
    with closing(SqliteLedger(server.data_dir, keep=server.folder)) as ledger, ledger.write() as connection:
        for name in _DAILY_FACTS:
            facts.put_time(connection, name, now() - timedelta(days=2))
    (mark := server.folder / hurrying.PASS_MARK).unlink()
    server.start()
    before, began, pins = written_by(server), time.monotonic(), cycle((True, False))
    with probing(lambda: writer.learner.patch(f"/api/memories/{exchange_id}", pinned=next(pins))) as waits:
        eventually(mark.exists, _LONGEST_PASS_SECONDS)
    assert any(server.folder.glob("backups/scheduled-*.tar.gz")), "the pass was not the daily one"
    report("daily pass", f"{time.monotonic() - began:.0f} s, with {written_by(server).since(before)}")
    report("longest wait of a write during it", f"{max(waits):.2f} s of {len(waits)}")
    return max(waits)


def _this_checkout(stage: Stage, built: Path, residents: Sequence[Resident], form: _Form) -> _Figures:
    # The hourly work comes round within the minutes that are measured.
    hurry = [
        f"shorten_the_hour({form.seconds_a_minute * form.minutes / 2})",
        *["erase_often()"] * stage.short,
    ]
    server = stage.server(prelude=hurrying.prelude(*hurry))
    shutil.copytree(built, server.data_dir)
    group = _prepare(server, residents := _spread(residents, form.learners))
    doomed = residents[: form.minutes : 2]
    words, vectors = (
        {one.marker.encode() for one in doomed},
        {telltale(one.marker)[:64].tobytes() for one in doomed},
    )
    found = files_holding(server.data_dir, words | vectors)
    assert found.keys() == words | vectors and all(len(found[vector]) > 1 for vector in vectors), (
        found.values()
    )

    figures = _measure(server, group.writers, form)
    _require_erased(server.data_dir, group.writers, vectors)
    with writing(group.writers):
        restored = _restore_live_tar(server, stage.folder / "restored", stall_at=0.01)
    report("stop", f"{seconds_for(server.stop):.1f} s")
    assert ChromaFiles(server.data_dir).seal_path.exists(), "the stop did not seal the index"
    daily_wait = _daily_pass(server, group.writers[0], min(group.past))
    server.stop()
    assert "setting them aside" not in server.log and "ERROR" not in server.log, server.log
    _check_live_tar(stage, group, *restored)
    return _Figures(figures.start_seconds, figures.minutes, max(figures.longest_wait, daily_wait))


def _baseline(stage: Stage, built: Path, residents: Sequence[Resident], checkout: Path) -> _Figures:
    report("baseline", checkout)
    server = stage.server(PYTHONPATH=checkout.resolve() / "api", MENO_DRAIN_SECONDS=600)
    server.start().stop()
    large_directory.copy_for_earlier_release(built, server.data_dir)
    return _measure(server, _prepare(server, _spread(residents, _BASELINE.learners)).writers, _BASELINE)


def run(stage: Stage) -> None:
    options, form = stage.options, _SHORT if stage.short else _FULL
    home = options.keep or stage.folder / "built"
    size = (_SHORT_MEGABYTES, _SHORT_STORED_CHARS) if stage.short else (options.megabytes, REPLY_CHARS)
    residents = large_directory.built(home, *size)
    report(
        "ledger", f"{(home / FOLDER / LEDGER_FILE).stat().st_size / 1e6:.0f} MB, of {len(residents)} learners"
    )
    stage.llm.default = partial(_reply, form.reply_chars, random.Random(0))
    with stage.part("this") as part:
        ours = _this_checkout(part, home / FOLDER, residents, form)
    report("written in a minute", f"{ours.megabytes_a_minute:.1f} MB")
    if options.checkout:
        with stage.part("baseline") as part:
            theirs = _baseline(part, home / FOLDER, residents, options.checkout)
        report("start, as a share of the baseline's", f"{ours.start_seconds / theirs.start_seconds:.2g}")
        report("bytes, likewise", f"{ours.megabytes_a_minute / theirs.megabytes_a_minute:.2g}")
        report("longest wait, likewise", f"{ours.longest_wait / theirs.longest_wait:.2g}")
    assert ours.megabytes_a_minute < _ALLOWED_MEGABYTES_A_MINUTE, "it writes too much"
    # The short form shares its cores with other tests, so its times say nothing.
    assert stage.short or ours.longest_wait < _ALLOWED_WAIT_SECONDS, "a write waited too long"
    assert stage.short or ours.start_seconds < _ALLOWED_START_SECONDS, "a clean start took too long"
