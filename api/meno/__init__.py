"""Meno: a programming tutor that remembers each learner."""
