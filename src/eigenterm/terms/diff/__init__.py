"""What changed between two editions of a vocabulary, and what that means for a user's mappings."""
