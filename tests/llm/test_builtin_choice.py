"""Which built-in model a machine gets, and what it is told."""

import pytest

from meno.llm.builtin import choice, machine
from meno.llm.builtin.source import CONVERTED, LESSER, READY_MADE, SMALLER, locate
from tests.llm.driving import settings_with


@pytest.fixture
def having(monkeypatch, tmp_path):
    def settings(memory=16, disk=50, settled_on=None, **values):
        monkeypatch.setattr(machine, "memory_bytes", lambda: memory * 1e9)
        monkeypatch.setattr(machine, "disk_bytes", lambda _: disk * 1e9)
        if settled_on:
            (path := locate(settled_on, tmp_path).path).parent.mkdir(parents=True)
            path.touch()
            (tmp_path / "models/chosen").write_text(settled_on)
        return settings_with(cache_dir=tmp_path, **values)

    return settings


@pytest.mark.parametrize(
    ("memory", "disk", "tried", "said"),
    [
        (4, 9, [READY_MADE, CONVERTED, SMALLER], "still uses SmolLM2"),
        (4, 5, [READY_MADE, SMALLER], "needs 8.4 GB of free disk space to be converted, so SmolLM2"),
        (4, 2, [SMALLER], "needs 2.2 GB of free disk space, so SmolLM2"),
        (3, 9, [SMALLER], "needs 3.5 GB of memory, so SmolLM2"),
    ],
)
def test_a_first_start_tries_what_the_machine_has_room_for(having, memory, disk, tried, said):
    settings = having(memory, disk)
    assert choice.chosen(settings) is None and choice.first_to_try(settings).spec == tried[0]
    assert [source.spec for source in choice.candidates(settings) if not choice.shortage(source)] == tried
    assert said in choice.advice(locate(SMALLER, settings.cache_dir), settings)


@pytest.mark.parametrize("released", LESSER)
def test_an_existing_installation_keeps_its_model_and_is_told_of_the_better_one(having, released):
    settings = having(settled_on=released)
    source = choice.chosen(settings)
    advice = choice.advice(source, settings)
    assert source.spec == released
    assert "SmolLM3-3B" in advice and "delete models/chosen" in advice
    assert str(settings.cache_dir) not in advice


def test_the_doctor_gives_the_advice_too(having, command):
    settings = having(settled_on=SMALLER)
    said = command("doctor", MENO_CACHE_DIR=str(settings.cache_dir)).output
    assert choice.advice(choice.chosen(settings), settings) in said


def test_the_best_model_is_kept_on_a_disk_that_it_has_filled(having):
    settings = having(disk=0, settled_on=CONVERTED)
    source = choice.chosen(settings)
    assert (source.name, choice.shortage(source), choice.advice(source, settings)) == ("SmolLM3-3B", None, "")


def test_a_model_that_the_settings_name_is_used_whatever_the_machine(having):
    assert choice.chosen(having(memory=1, settled_on=SMALLER, builtin_model=CONVERTED)).spec == CONVERTED


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/app/web", {"app/web/memory.max": "max", "app/memory.max": "5000"}),
        ("0::/not/mounted/here", {"memory.max": "5000\n"}),
        ("3:cpu:/a\n2:memory:/b", {"memory/b/memory.limit_in_bytes": "5000"}),
    ],
)
def test_a_containers_memory_limit_counts(tmp_path, groups, limits):
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert machine.memory_bytes(tmp_path) == 5000
