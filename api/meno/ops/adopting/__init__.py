"""Takes over the exchanges that another app kept in a Chroma collection."""
