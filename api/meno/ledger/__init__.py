"""The SQL record of everything. Indexes and caches are derived from it."""
