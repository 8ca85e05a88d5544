"""Keeps solution code out of what the strict tutor writes, and hints in its place when it writes nothing else."""

from meno.tutor.guard.own_hints import OWN_HINT, own_hint
from meno.tutor.guard.stream import StrictGuard

__all__ = ["OWN_HINT", "StrictGuard", "own_hint"]
