"""The tables of a course's materials."""
