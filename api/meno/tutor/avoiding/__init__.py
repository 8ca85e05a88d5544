"""Holds the tutor's code to a course's list of constructs that have not been taught yet."""

from meno.tutor.avoiding.entries import is_checked
from meno.tutor.avoiding.replies import AvoidList

__all__ = ["AvoidList", "is_checked"]
