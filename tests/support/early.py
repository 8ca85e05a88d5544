"""A pytest plugin for what must be set before anything large is imported."""

import gc
import os

# The imports make a million objects that last, and each collection of garbage would walk them again.
gc.set_threshold(50_000)
# Each process's idle BLAS threads would spin on the cores that the other workers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()
