"""Each scenario is a module with a `run(stage)`."""

import importlib
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults.stage import Options, Stage
from tests.support.scripted_llm import ScriptedLLM

SCENARIOS = (
    "kills",
    "tars",
    "large_ledger",
    "index_damage",
    "disk_full",
    "read_only",
    "bad_model",
    "second_server",
    "crowd",
    "slow_clients",
    "large_bodies",
    "replicas",
    "large_files",
    "long_run",
)


def run(name: str, *, short: bool, options: Options | None = None) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="meno-faults-") as folder,
        ScriptedLLM() as llm,
        ExitStack() as undo,
    ):
        stage = Stage(Path(folder), llm, short, undo, options or Options())
        importlib.import_module(f"benchmarks.faults.{name}").run(stage)
