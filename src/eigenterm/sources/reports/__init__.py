"""Adverse-event reports in any of the forms that users have them, turned into one collection."""
