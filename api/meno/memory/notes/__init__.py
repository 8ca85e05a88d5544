"""Lasting facts about a learner, taken from their own words."""
