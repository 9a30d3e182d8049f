"""The screening loop: which report to read next, why, and when to stop."""
