"""The JSON API, one module a subject. Its objects are those that the CLI prints as JSON Lines."""
