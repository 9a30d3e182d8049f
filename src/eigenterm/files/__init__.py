"""Reading and writing files of any subject: archives, tables, arrays, exports and DuckDB."""
