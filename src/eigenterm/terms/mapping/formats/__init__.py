"""The files in which a mapping is handed over: one module a format."""
