"""Learners' and tutors' text as HTML."""
