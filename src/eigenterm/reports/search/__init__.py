"""Searching a collection: the matches, their counts and exports, and search by meaning."""
