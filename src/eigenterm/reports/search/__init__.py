"""Choosing reports by their words and fields."""
