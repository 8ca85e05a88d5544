"""What a running process needs: threads, locks, logs, measurements and its data directory."""
