"""Finds what can be run in a message. Nothing is run here: that is for the learner's browser."""
