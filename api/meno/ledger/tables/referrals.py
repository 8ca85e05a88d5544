"""The tables of conversations that were sent to an instructor."""
