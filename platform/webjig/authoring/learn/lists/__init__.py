"""Learning a list: its items, their fields and key, and its further pages."""
