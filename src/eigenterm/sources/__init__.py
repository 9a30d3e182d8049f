"""Users' files and downloads, turned into Arrow tables."""
