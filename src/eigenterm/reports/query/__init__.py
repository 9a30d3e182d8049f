"""The query language: reading a query, and finding the reports that match it."""
