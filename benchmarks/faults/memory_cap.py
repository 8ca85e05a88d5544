"""Starts a server under a real cap on its memory, as a small hosting plan has, and reads its peak."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.faults.stage import Stage, report, worker_of
from tests.support.server import COLD_START, Server

CAP_MB = 512
_GROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class _Files:
    """What one version of control groups calls the limit, the limit on swap, and the count of kills."""

    limit: str
    swap: str
    swap_limit: int
    events: str


# Version 1 limits memory and swap together.
_V1 = _Files("memory.limit_in_bytes", "memory.memsw.limit_in_bytes", CAP_MB << 20, "memory.oom_control")
_V2 = _Files("memory.max", "memory.swap.max", 0, "memory.events")


def _own_group() -> tuple[Path, _Files]:
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    paths = {controllers: path.lstrip("/") for _, controllers, path in lines}
    if "memory" in paths:
        return _GROUPS / "memory" / paths["memory"], _V1
    return _GROUPS / paths.get("", ""), _V2


def _remove(group: Path) -> None:
    # A killed process takes a moment to leave its group.
    for _ in range(100):
        with suppress(OSError):
            group.rmdir()
            return
        time.sleep(0.05)
    group.rmdir()


def _capped_group(stage: Stage) -> tuple[Path, _Files]:
    """A child of this process's own group, so that every limit above it still holds."""
    parent, files = _own_group()
    group = parent / f"meno-faults-{os.getpid()}-{time.monotonic_ns()}"
    group.mkdir()
    stage.undo.callback(_remove, group)
    if not (group / files.limit).exists():
        raise OSError(f"{parent} does not hand its memory controller down")
    (group / files.limit).write_text(str(CAP_MB << 20))
    if (group / files.swap).exists():
        (group / files.swap).write_text(str(files.swap_limit))
    return group, files


class CappedServer:
    """`server` has started. Call `check` after the load."""

    def __init__(self, stage: Stage, *, forked: bool = False, **env: object) -> None:
        """One that is `forked` starts sooner, but its group is not charged for what it has already imported."""
        start: dict[str, object] = {"command": None if forked else COLD_START}
        self._events = None
        try:
            group, files = _capped_group(stage)
            members = str(group / "cgroup.procs")
            if forked:
                start["prelude"] = f"import pathlib; pathlib.Path({members!r}).write_text('0')"
            else:
                start["command"] = ("sh", "-c", 'echo $$ > "$0" && exec "$@"', members, *COLD_START)
            self._events = group / files.events
        except OSError as error:
            report("no real cap here, so the measured peak is held to it", error)
        self.server: Server = stage.server(**start, **env).start()
        self._worker = worker_of(self.server)

    def _worker_bytes(self, figure: str) -> int:
        status = Path(f"/proc/{self._worker.pid}/status").read_text()
        return int(status.partition(f"{figure}:")[2].split()[0]) << 10

    def droppable_mb(self) -> int:
        """The worker's resident pages of files, mostly libraries, which can be read again from the disk."""
        return self._worker_bytes("RssFile") >> 20

    def peak_mb(self) -> int:
        """The most that the worker has had resident, libraries included, and what the master alone holds."""
        master = psutil.Process(self.server.process.pid).memory_full_info().uss
        return (self._worker_bytes("VmHWM") + master) >> 20

    def was_killed(self) -> bool:
        if self._events and "oom_kill 0" not in self._events.read_text().splitlines():
            return True
        return not self._worker.is_running() or self._worker.status() == psutil.STATUS_ZOMBIE

    def check(self, figure: str = "peak") -> None:
        """Reports the peak so far, and fails if the server did not stay within the cap."""
        assert not self.was_killed(), f"the worker was killed at the cap of {CAP_MB} MB"
        peak = self.peak_mb()
        report(figure, f"{peak} MB of {CAP_MB}")
        # Under a real cap the kernel is the judge: it can drop libraries' pages, which the peak counts.
        assert self._events or peak <= CAP_MB, f"the peak of {peak} MB is over the cap"
