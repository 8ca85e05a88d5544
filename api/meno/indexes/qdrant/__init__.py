"""Qdrant: in the data directory, or on a server."""
