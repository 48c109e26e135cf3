"""Writing records to files."""
