"""Keeps each index in step with the ledger, and knows when it may be relied on."""
