"""Faults done to real servers. `python -m benchmarks.faults --help` lists them."""
