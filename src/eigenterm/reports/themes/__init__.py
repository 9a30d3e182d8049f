"""Themes: what the reports of any subset are about, found with no labels."""
