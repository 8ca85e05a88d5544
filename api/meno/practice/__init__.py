"""Exercises and rematches: what there is to do, how it went, and what to do today."""
