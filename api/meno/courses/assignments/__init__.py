"""Assignments: practice exercises that an instructor sets, with a due date."""
