"""Maintenance while the clock is wrong, and afterwards."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from meno.ledger.queries import facts
from meno.ops.maintenance import Maintenance
from meno.ops.restore import unpacked
from meno.runtime.clock import Belief
from meno.runtime.reporting import quietly
from meno.runtime.set_aside import set_aside
from meno.web.app import create_app
from tests.support.learner import Learner


class Machine:
    """A server whose clock can be set. The files that it writes are dated by that clock."""

    def __init__(self, service, monkeypatch):
        self.service, self.backups, self._patch = service, service.settings.backups, monkeypatch
        self._began = datetime.now(UTC)
        self.learner = Learner(create_app(service))
        self.learner.remember({"id": "today", "question": "What is a tuple?", "answer": "A sequence."})

    def set_clock(self, day):
        self.now = self._began + timedelta(days=day, minutes=1)
        for module in ("ops.maintenance", "ops.backup", "ops.doctor", "accounts.sessions"):
            self._patch.setattr(f"meno.{module}.now", lambda: self.now)

    def date(self, path):
        os.utime(path, (self.now.timestamp(),) * 2)
        return path

    def start_on(self, *days):
        for day in days:
            self.set_clock(day)
            before = self.scheduled()
            Maintenance(self.service.settings, self.service.ledger).full_pass()
            for path in self.scheduled() - before:
                self.date(path)

    def scheduled(self):
        return set(self.backups.glob("scheduled-*"))

    def backup_days(self):
        stamps = (datetime.strptime(path.name[10:26], "%Y%m%dT%H%M%S%z") for path in self.scheduled())
        return sorted((stamp - self._began).days for stamp in stamps)

    def memories(self):
        return [exchange["id"] for exchange in self.learner.exchanges()]


@pytest.fixture
def machine_with(open_service, monkeypatch):
    return lambda **settings: Machine(open_service(**{"backup_keep": 2} | settings), monkeypatch)


@pytest.mark.parametrize("wrong", [400, 40, 7300, -400])
def test_one_start_with_a_wrong_clock_deletes_nothing_and_backups_go_on(machine_with, wrong):
    machine = machine_with(retention_days=30)
    machine.start_on(0, 1, 2)
    replaced = machine.date(set_aside(machine.backups, [], "replaced"))
    machine.start_on(wrong)
    assert machine.backup_days() == sorted([1, 2, wrong])
    machine.start_on(2.5, 3.5)
    assert [day for day in machine.backup_days() if day != wrong] == [2, 3]
    assert replaced.exists() and machine.memories() == ["today"]


def test_what_was_dated_in_the_future_expires_after_the_usual_days(machine_with):
    machine = machine_with(backup_days=5)
    machine.start_on(0, 400)
    kept, scratch = machine.date(set_aside(machine.backups, [], "replaced")), machine.backups / ".backup-x"
    scratch.mkdir(), machine.date(scratch)
    machine.start_on(1, 5)
    assert machine.backup_days() == [1, 5, 400] and kept.exists() and not scratch.exists()
    machine.start_on(6.5)
    assert machine.backup_days() == [5, 6] and not kept.exists()


def test_the_first_start_after_an_upgrade_is_judged_by_the_ledgers_own_stamps(machine_with):
    machine = machine_with(retention_days=30)
    machine.set_clock(400)
    maintenance = Maintenance(machine.service.settings, machine.service.ledger)
    Learner(machine.learner.target)
    maintenance.full_pass()
    assert machine.memories() == ["today"]


def test_after_a_long_stop_deleting_resumes_once_the_clock_has_kept_its_course(machine_with, tmp_path):
    machine = machine_with(retention_days=30)
    machine.start_on(0, 1, 60, 62)
    assert machine.memories() == ["today"] and machine.backup_days() == [1, 60, 62]
    machine.start_on(63)
    assert machine.memories() == [] and machine.backup_days() == [62, 63]
    unpacked(max(machine.scheduled()), tmp_path, quietly).close()


def test_an_ordinary_start_applies_retention_at_once_and_so_does_one_in_doubt_for_what_is_surely_old(
    machine_with,
):
    machine = machine_with(retention_days=5)
    machine.start_on(0)
    machine.learner.remember({"question": "What is a set?", "answer": "A bag.", "created_at": "2020-01-01"})
    machine.start_on(400)
    assert machine.memories() == ["today"]
    machine.start_on(6)
    assert machine.memories() == []


def test_the_newest_backup_outlives_its_days_only_until_there_is_a_newer_one(machine_with):
    machine = machine_with(backup_days=2, backup_hours=8760)
    machine.start_on(0, 2, 5)
    assert machine.backup_days() == [2, 5]
    machine.start_on(5.1)
    assert machine.backup_days() == [5]


def test_with_the_schedule_off_the_last_backup_expires_too(machine_with):
    machine = machine_with(backup_days=2, backup_hours=0)
    machine.start_on(0)
    machine.backups.mkdir(), (machine.backups / "scheduled-20200101T000000Z.tar.gz").touch()
    machine.start_on(3)
    assert machine.scheduled() == set()


def test_a_backup_stamped_in_the_future_is_not_taken_for_a_recent_one(machine_with, command, llm):
    machine = machine_with()
    machine.start_on(0, 400)
    model = {"MENO_LLM_BASE_URL": llm.base_url, "MENO_LLM_MODEL": "scripted"}
    assert "The clock jumped" in command("doctor", **model).output
    machine.set_clock(1)
    assert machine.service.statistics.full()["backup"] == {"age_seconds": None}
    assert "no backup this week" in command("doctor", **model).output
    machine.start_on(1)
    assert machine.service.statistics.full()["backup"] == {"age_seconds": 0}


def test_a_ledger_that_the_release_left_with_a_future_stamp_is_backed_up_again(machine_with):
    machine = machine_with()
    with machine.service.ledger.write() as connection:
        facts.put_time(connection, facts.BACKUP_SCHEDULED, datetime.now(UTC) + timedelta(days=400))
    machine.start_on(0)
    assert machine.backup_days() == [0]


def test_a_machine_that_is_seldom_on_lags_by_one_start():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    belief, sure = Belief(start), []
    for day in (20, 40, 60):
        belief = belief.after(reading := start + timedelta(days=day))
        sure.append((belief.at(reading).sure - start).days)
    assert sure == [0, 20, 40]
