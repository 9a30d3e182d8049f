"""The terminologist's side: matrices, indexes, linking and evaluation."""
