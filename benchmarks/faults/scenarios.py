"""Each scenario is a module with a `run(stage)`."""

import importlib
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults.stage import Stage
from tests.support.scripted_llm import ScriptedLLM

SCENARIOS = (
    "kills",
    "tars",
    "index_damage",
    "disk_full",
    "read_only",
    "bad_model",
    "second_server",
    "crowd",
    "replicas",
    "long_run",
)


def run(name: str, *, short: bool) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="meno-faults-") as folder,
        ScriptedLLM() as llm,
        ExitStack() as undo,
    ):
        importlib.import_module(f"benchmarks.faults.{name}").run(Stage(Path(folder), llm, short, undo))
