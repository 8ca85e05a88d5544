"""Keeps solution code out of what the strict tutor writes."""

from meno.tutor.guard.stream import StrictGuard

__all__ = ["StrictGuard"]
