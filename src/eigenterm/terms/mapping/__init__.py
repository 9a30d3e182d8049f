"""Mapping projects: a list of local codes, its suggestions, and people's decisions about each row."""
