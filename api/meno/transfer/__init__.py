"""A learner's data on its way out, in, or from a guest to an account."""
