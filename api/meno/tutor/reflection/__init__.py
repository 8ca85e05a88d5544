"""A background model call that summarises a problem, and proposes notes from it."""
