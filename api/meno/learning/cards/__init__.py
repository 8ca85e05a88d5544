"""Writes the two sides of a review card from a solved problem."""
