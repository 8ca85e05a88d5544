"""The child process that runs llama.cpp's server on loopback."""

import os
import signal
import sys
from pathlib import Path

import xllamacpp

from meno.llm.builtin.child import attach

# llama.cpp notices a cancelled request only between batches. At 41 tokens/s this is under two seconds.
BATCH_TOKENS = 64
# A container often sees every core of its host, and generation is limited by memory long before that.
MOST_THREADS = 8
ERRORS_ONLY = 1


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, int(quota) // int(period)))
    except (OSError, ValueError):
        return cores


def main() -> None:
    orders, report = attach()
    params = xllamacpp.CommonParams()
    params.model.path = orders["path"]
    # Routes that need no key would otherwise name the model by its path.
    params.model_alias = {"built-in"}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [orders["key"]]
    params.ui = params.endpoint_slots = params.endpoint_props = params.endpoint_metrics = False
    params.verbosity = ERRORS_ONLY
    params.n_ctx = orders["context"]
    params.fit_params = False
    params.n_parallel = 1
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    threads = orders["threads"] or min(_usable_cores(), MOST_THREADS)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    # Keep the last prompt, but no store of older ones: that grows to 8 GB, at 200 kB a token for SmolLM2.
    params.cache_prompt = True
    params.cache_ram_mib = 0
    params.cache_idle_slots = False
    try:
        server = xllamacpp.Server(params)
    except RuntimeError:
        sys.exit(1)
    # Why a model would not load belongs on the terminal. From here on, an error might quote a learner.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    # Whatever handlers llama.cpp installed, a signal must end the process: only then is it restarted.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    report(address=server.listening_address)
    while True:
        signal.pause()


if __name__ == "__main__":
    main()
