"""Meno: a programming tutor that remembers each learner."""

from meno import moves

moves.install()
