"""A real `meno serve` in its own process group."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import requests

from tests.support.forking import ForkedMeno

# For a server that starts from nothing, as a user's does. By default, one is forked with its imports done.
COLD_START = (sys.executable, "-m", "meno", "serve")
_SETTINGS = ("MENO_", "RAILWAY_", "OPENAI_", "ANTHROPIC_", "PORT")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    """The first true value that `condition` gives. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def clean_environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)}
    return inherited | {name: str(value) for name, value in settings.items() if value is not None}


def serve_after(statements):
    """The command of a server that starts from nothing, but first runs some Python."""
    find_tests = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r})"
    return sys.executable, "-c", f"{find_tests}\n{statements}\nfrom meno.cli import main; main()", "serve"


class Server:
    def __init__(self, folder, llm=None, command=None, prelude="", **env):
        """`prelude` is Python that a forked server runs first."""
        self.folder = Path(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = self.folder / "chroma_memory"
        self.log_path = self.folder / f"server-{self.port}.log"
        self.command, self.prelude = command, prelude
        model = {"MENO_LLM_BASE_URL": llm.base_url, "MENO_LLM_MODEL": "scripted"} if llm else {}
        self.env = {
            "PORT": self.port,
            "MENO_DATA_DIR": self.data_dir,
            "MENO_RATE_LIMITS": "off",
            # It would take the replies that a test has scripted for its chats.
            "MENO_REFLECTION": "off",
            **model,
            **env,
        }
        self.process = None

    @property
    def log(self):
        return self.log_path.read_text()

    def launch(self):
        # Other variables, such as PYTHONPATH, may be read before or during the imports.
        if self.command is None and all(name.startswith(_SETTINGS) for name in self.env):
            self.process = ForkedMeno(
                ["serve"], clean_environment(**self.env), self.folder, self.log_path, self.prelude
            )
            return self.process
        assert not self.prelude, "use serve_after"
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                self.command or COLD_START,
                env=clean_environment(**self.env),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self.process

    def answers(self):
        assert self.process.poll() is None, self.log
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=2).ok

    def start(self):
        self.launch()
        eventually(self.answers, 180)
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)

    def kill(self):
        # A process that was only just forked has no group yet.
        self.process.kill()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stats(self):
        response = requests.get(f"{self.url}/stats", timeout=30)
        response.raise_for_status()
        return response.json()
