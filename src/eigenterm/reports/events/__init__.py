"""Reports of one event: suggesting links between them, and counting those that an analyst confirms once."""
