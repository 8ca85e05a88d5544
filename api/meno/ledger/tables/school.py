"""The tables of school sign-in."""
