"""Near-duplicate reports."""
