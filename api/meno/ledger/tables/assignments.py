"""The tables of a course's assignments."""
