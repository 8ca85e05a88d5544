"""Errors, field types and fixed terms. It imports nothing else of Meno's."""
