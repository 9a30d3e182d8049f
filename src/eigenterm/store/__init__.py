"""What lives under EIGENTERM_HOME: stage outputs, the catalog, labels and decisions."""
