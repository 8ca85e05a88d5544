"""Keeps solution code out of what the strict tutor writes."""

from meno.tutor.guard.stream import StrictGuard, is_clean

__all__ = ["StrictGuard", "is_clean"]
