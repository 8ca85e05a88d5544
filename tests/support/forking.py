"""Runs `meno` in a new process whose imports are already done. They are two thirds of a server's start."""

import multiprocessing
import os
import subprocess

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])


def _run(arguments, env, folder, log_path, prelude):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with log_path.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    exec(prelude, {})

    from meno.cli import main

    main(arguments, prog_name="meno")


class ForkedMeno:
    """Answers as a `subprocess.Popen` does, and leads a process group of its own."""

    def __init__(self, arguments, env, folder, log_path, prelude=""):
        """`prelude` is Python to run first, such as a line that shortens an interval."""
        log_path.touch()
        self._process = _CONTEXT.Process(
            target=_run, args=(arguments, env, folder, log_path, prelude), daemon=True
        )
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("meno", timeout)
        return self.returncode
