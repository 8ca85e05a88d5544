"""pgvector, in PostgreSQL."""
