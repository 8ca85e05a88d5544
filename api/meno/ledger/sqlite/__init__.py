"""The ledger as files in the data directory."""
