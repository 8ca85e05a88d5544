"""Reads and writes of the tables, one file for each subject. The caller holds the transaction."""
