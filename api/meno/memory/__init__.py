"""Embedding, storing and recalling exchanges."""
