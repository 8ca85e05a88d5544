"""Chroma: embedded, on a server, or in its cloud."""
